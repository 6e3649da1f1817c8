static inline __attribute__((always_inline)) long inner(long x) {
    return x * x + sink;
}

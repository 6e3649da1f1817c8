volatile long sink;
#include "inline.h"

static inline __attribute__((always_inline)) long middle(long n) {
    long sum = 0;
    for (long i = 0; i < n; i++) {
        long twice = inner(i) * 2;
        sum += twice ^ inner(sum);
    }
    return sum;
}

long dropped_by_the_linker(long n) { return middle(n) + middle(n + 1) + middle(n + 2); }

__attribute__((noinline)) long subject(long n) {
    sink = middle(n);
    return inner(n);
}

int main(int argc, char **argv) { return (int)subject(argc); }

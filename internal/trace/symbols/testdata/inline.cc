#include <algorithm>

namespace outer {
template <class T> struct Box {
    T values[64];
    __attribute__((noinline)) T subject(int n);
};

template <class T> T Box<T>::subject(int n) {
    auto below = [n](T a, T b) { return a % n < b % n; };
    std::reverse(values, values + n);
    return *std::max_element(values, values + n, below);
}
} // namespace outer

outer::Box<long> box;
int main(int argc, char **) { return box.subject(argc); }

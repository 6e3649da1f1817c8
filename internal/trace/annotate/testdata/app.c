static volatile long sink[1 << 14];

void spin(long n) {
    for (long i = 0; i < n; i++)
        sink[i * 8 % (1 << 14)] += i;
}

void cheap(void) {
    for (int i = 0; i < 30; i++) spin(10);
}

void costly(void) {
    spin(20000);
    cheap();
}

long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int odd(int n);
int even(int n) { return n ? odd(n - 1) : (spin(5000), 1); }
int odd(int n) { return n ? even(n - 1) : 0; }

int main(void) {
    cheap();
    costly();
    sink[0] = fib(12);
    return !even(10);
}

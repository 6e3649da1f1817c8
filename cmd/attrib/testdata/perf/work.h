#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifndef PAGES
#define PAGES 37
#endif
#define APART __attribute__((noinline))
static inline __attribute__((always_inline)) void spin(long n) {
    for (unsigned long x = n; n > 0; n--) {
        x = x * x + 1;
        __asm__ volatile("" : "+r"(x));
    }
}
APART static void three(void) { spin(30000); }
APART static void one(void) { spin(10000); }
APART static void prepare(long n) { spin(n); }
static void split(void *state) {
    three();
    one();
    __asm__ volatile("");
}
static void touch(int pages) {
    long page = sysconf(_SC_PAGESIZE);
    volatile char *p = mmap(0, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)p, pages * page, MADV_NOHUGEPAGE);
    for (int i = 0; i < pages; i++) p[i * page] = 1;
    munmap((void *)p, pages * page);
}
/* The second thread is there before the first command. */
static int ask[2], reply[2];
static void *second(void *arg) {
    for (char c; read(ask[0], &c, 1) == 1 && (touch(PAGES), write(reply[1], &c, 1) == 1);) {}
    return 0;
}
static void start_second(void) {
    pthread_t t;
    if (pipe(ask) || pipe(reply) || pthread_create(&t, 0, second, 0)) abort();
}
static void pages(void *state) {
    char c = 0;
    if (write(ask[1], &c, 1) != 1 || read(reply[0], &c, 1) != 1) abort();
}

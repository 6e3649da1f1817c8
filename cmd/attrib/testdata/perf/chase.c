#include "attrib.h"
#ifndef STEP
#define MULTIPLIER 1664525
#define STEP 1013904223
#endif
enum { N = 1 << 22 };
static unsigned *next, at;
/* A full-period generator makes one cycle through 16 MiB, in no order that a prefetcher sees. */
static void *setup(const attrib_row *row) {
    if (next) return 0;
    next = malloc(N * sizeof *next);
    for (unsigned i = 0; i < N; i++) next[i] = (i * MULTIPLIER + STEP) % N;
    return 0;
}
__attribute__((noinline)) static void chase(void) {
    for (int i = 0; i < 2000; i++) at = next[at];
}
__attribute__((noinline)) static void add(void) {
    for (int i = 0; i < 50000; i++) attrib_keep_value(i);
}
static void call(void *state) { chase(); add(); }
int main(int argc, char **argv) {
    attrib_add("walk", call)->setup = setup;
    return attrib_serve(argc, argv);
}

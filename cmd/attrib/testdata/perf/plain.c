#include <stdio.h>
#include <time.h>
#include "work.h"
static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}
int main(int argc, char **argv) {
    char line[99];
    long i, n;
    start_second();
    while (fgets(line, sizeof line, stdin) && sscanf(line, "calls %ld %ld", &i, &n) == 2) {
        touch(500);
        prepare(PREPARE);
        long start = now();
        while (n--) CALL(0);
        printf("{\"elapsed\":%ld}\n", now() - start);
        fflush(stdout);
    }
}

/* A plain worker whose measured loop is assembly, and whose clock says a nanosecond for each instruction. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
void add(int), copy(int), loop(long, void (*)(int), int);
extern int extra;
int main(int argc, char **argv) {
    char line[99], ids[9][32];
    int bits[9], rows = 0, i;
    long n;
    struct timespec now;
    const char *broken = getenv("BROKEN");
    FILE *catalog = fopen(argv[argc - 1], "r");
    while (fscanf(catalog, "%31s %*s %*s %d %*s", ids[rows], &bits[rows]) == 2) rows++;
    while (fgets(line, sizeof line, stdin) && strcmp(line, "quit\n")) {
        if (sscanf(line, "check %d", &i) == 1) {
            printf("{\"result\":{\"integer\":\"%d\"}}\n", bits[i]);
        } else if (sscanf(line, "calls %d %ld", &i, &n) != 2) {
            puts("{\"error\":\"unknown command\"}");
        } else if (broken && !strcmp(broken, ids[i])) {
            puts("{\"error\":\"out of luck\"}");
        } else {
            int adds = ids[i][0] == 's';
            clock_gettime(CLOCK_MONOTONIC, &now);
            loop(n, adds ? add : copy, bits[i]);
            clock_gettime(CLOCK_MONOTONIC, &now);
            printf("{\"elapsed\":%ld}\n", n * (2 * bits[i] + 7 + adds * extra));
        }
        fflush(stdout);
    }
}

/* A plain worker whose case a.op.2 has the fault named by $FAULT. In the phase named by $PAUSE, it
 * makes the file $PAUSED and waits. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int is(const char *name, const char *value) { return getenv(name) && !strcmp(getenv(name), value); }

static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000 + t.tv_nsec;
}

/* Only the clock asks for the same large number of calls again and again. */
static int sampled(long n) {
    static long last, repeats;
    repeats = n == last ? repeats + 1 : 0;
    last = n;
    return n > 1000 && repeats >= 6;
}

/* Returns whether the fault has answered the command. */
static int misbehave(void) {
    static char block[1 << 16];
    memset(block, 'x', sizeof block - 1);
    if (is("FAULT", "crash")) raise(SIGSEGV);
    if (is("FAULT", "hang")) pause();
    while (is("FAULT", "endless")) fputs(block, stdout);
    while (is("FAULT", "flood")) fprintf(stderr, "%s\n", block), usleep(1000);
    if (is("FAULT", "orphan")) {
        if (fork() == 0) setsid(), pause();
        exit(3);
    }
    if (is("FAULT", "garbage")) return puts("{\"elapsed\": \xff\x1b[2J"), 1;
    if (is("FAULT", "negative")) return puts("{\"elapsed\":-5,\"result\":1}"), 1;
    return 0;
}

int main(int argc, char **argv) {
    char line[100], rows[2][100] = {"", ""};
    FILE *catalog = fopen(argv[argc - 1], "r");
    int counted = getenv("LD_PRELOAD") != NULL;
    for (int i = 0; i < 2 && fgets(rows[i], sizeof rows[i], catalog);) i++;
    if (is("FAULT", "deaf")) pause();
    for (; fgets(line, sizeof line, stdin) && strcmp(line, "quit\n"); fflush(stdout)) {
        long i, n = -1;
        if (sscanf(line, "calls %ld %ld", &i, &n) != 2 && sscanf(line, "check %ld", &i) != 1) {
            puts("{\"error\":\"unknown command\"}");
            continue;
        }
        if (strstr(rows[i], "bad")) {
            if (counted ? is("PAUSE", "count") : is("PAUSE", "clock") && sampled(n)) {
                if (fork() == 0) setsid(), pause();
                close(creat(getenv("PAUSED"), 0644));
                pause();
            }
            if (misbehave()) continue;
        }
        if (n < 0) {
            puts("{\"result\":1}");
            continue;
        }
        long start = now();
        for (volatile long k = 0; k < n * 10;) k++;
        printf("{\"elapsed\":%ld}\n", now() - start);
    }
}

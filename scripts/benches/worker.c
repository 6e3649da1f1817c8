/* Twelve GMP operations, as a kit worker (-DKIT) or a plain one. A call does its operation TIMES times. */
#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef TIMES
#define TIMES 1
#endif

static void square(mpz_ptr r, mpz_srcptr a, mpz_srcptr b) { mpz_mul(r, a, a); }
static void left(mpz_ptr r, mpz_srcptr a, mpz_srcptr b) { mpz_mul_2exp(r, a, 37); }
static void right(mpz_ptr r, mpz_srcptr a, mpz_srcptr b) { mpz_fdiv_q_2exp(r, a, 37); }

static const struct {
    const char *name;
    void (*run)(mpz_ptr, mpz_srcptr, mpz_srcptr);
} ops[] = {{"add", mpz_add}, {"subtract", mpz_sub}, {"multiply", mpz_mul}, {"square", square},
           {"floordiv", mpz_fdiv_q}, {"mod", mpz_mod}, {"and", mpz_and}, {"or", mpz_ior},
           {"xor", mpz_xor}, {"shift_left", left}, {"shift_right", right}, {"gcd", mpz_gcd}};

static mpz_t a, b;
static int op;

static void prepare(const char *name, const char *x, const char *y) {
    for (op = 0; strcmp(ops[op].name, name);) op++;
    mpz_init_set_str(a, x, 10);
    mpz_init_set_str(b, y, 10);
}

static void drop(void *unused) { mpz_clears(a, b, NULL); }

static __attribute__((noinline)) void call(void *unused) {
    for (int i = 0; i < TIMES; i++) {
        mpz_t r;
        mpz_init(r);
        ops[op].run(r, a, b);
        mpz_clear(r);
    }
}

#ifdef KIT
#include "attrib.h"

static void *setup(const attrib_row *row) {
    prepare(row->op, row->operand[0], row->operand[1]);
    return NULL;
}

int main(int argc, char **argv) {
    attrib_case *c = attrib_rows(NULL, NULL, call);
    c->setup = setup;
    c->teardown = drop;
    return attrib_serve(argc, argv);
}
#else
static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000 + t.tv_nsec;
}

int main(int argc, char **argv) {
    static char *rows[100000], line[100], name[20], x[2000], y[2000];
    FILE *catalog = fopen(argv[argc - 1], "r");
    size_t size = 0, count = 0;
    while (getline(&rows[count], &size, catalog) > 0) count++, size = 0;
    for (long i, n; fgets(line, sizeof line, stdin) && strcmp(line, "quit\n"); fflush(stdout)) {
        if (sscanf(line, "calls %ld %ld", &i, &n) != 2) {
            puts("{\"error\":\"unknown command\"}");
            continue;
        }
        sscanf(rows[i], "%*s %*s %s %*s %*s %s %s", name, x, y);
        prepare(name, x, y);
        long start = now();
        while (n--) call(NULL);
        printf("{\"elapsed\":%ld}\n", now() - start);
        drop(NULL);
    }
}
#endif

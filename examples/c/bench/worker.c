#include <stdlib.h>
#include <string.h>

#include "attrib.h"

enum { SIZE = 1000 };

typedef struct {
    int input[SIZE], work[SIZE];
} numbers;

/* A set-up makes the state. It is neither counted nor timed. */
static void *make_numbers(const attrib_row *row) {
    numbers *n = malloc(sizeof *n);
    (void)row;
    for (int i = 0; i < SIZE; i++) n->input[i] = i * 7919 % SIZE;
    return n;
}

/* Sorting changes its input, so a reset restores it before each call. */
static void restore(void *state) {
    numbers *n = state;
    memcpy(n->work, n->input, sizeof n->work);
}

static int compare(const void *a, const void *b) {
    int x = *(const int *)a, y = *(const int *)b;
    return (x > y) - (x < y);
}

static void sort(void *state) {
    numbers *n = state;
    qsort(n->work, SIZE, sizeof *n->work, compare);
}

/* The compiler would remove work whose result is not kept. */
static void parse(void *text) { attrib_keep_value(strtol(text, NULL, 10)); }

int main(int argc, char **argv) {
    attrib_case *c = attrib_add("sort.shuffled", sort);
    c->setup = make_numbers;
    c->reset = restore;
    c->teardown = free;

    attrib_add("parse.integer", parse)->arg = "1234567890";
    return attrib_serve(argc, argv);
}

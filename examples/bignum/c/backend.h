/* What the two C backends share: reading a row, and defining an operation in one line. */
#ifndef BACKEND_H
#define BACKEND_H

/* A backend names its libraries' versions. */
static const char *libraries(void);
#define ATTRIB_LIBRARIES libraries()

#include "attrib.h"

#include <gmp.h>

#define MAX_OPERANDS 3

typedef struct {
    const char *family;
    const char *text; /* the operand of the text family */
    long bits, param;
    long length; /* of each operand: 1, unless it is a batch */
    int loaded;
    FILE *out; /* set during a check alone, so that one function is both checked and measured */
} state;

/* A backend turns the numbers of operand k into its own type, and frees them. */
static void load(state *s, int k, mpq_ptr numbers);
static void unload(state *s, int k);

static int is_family(const state *s, const char *prefix) { return !strncmp(s->family, prefix, strlen(prefix)); }

static void *allocate(size_t count, size_t size) {
    void *p = calloc(count, size);
    if (!p)
        abort();
    return p;
}

static long occurrences(const char *text, char c) {
    long n = 0;
    for (; *text; text++)
        n += *text == c;
    return n;
}

static void read_operand(state *s, int k, const char *operand) {
    char *text = strcpy(allocate(strlen(operand) + 1, 1), operand);
    long n = 0;
    s->length = occurrences(text, ',') + 1;
    mpq_ptr numbers = allocate(s->length + occurrences(text, ';'), sizeof(mpq_t));
    for (char *number = strtok(text, ",;"); number; number = strtok(NULL, ",;"), n++) {
        mpq_init(numbers + n);
        if (mpq_set_str(numbers + n, number, 10))
            attrib_fail("an operand is not a number");
    }
    load(s, k, numbers);
    while (n--)
        mpq_clear(numbers + n);
    free(numbers);
    free(text);
}

static void (*current)(void *);

static void *setup(const attrib_row *row) {
    static state s;
    s = (state){.family = row->family, .text = row->operands ? row->operand[0] : "", .bits = row->bits, .param = atol(row->param)};
    current = (void (*)(void *))row->arg;
    for (; !is_family(&s, "text") && s.loaded < row->operands && s.loaded < MAX_OPERANDS; s.loaded++)
        read_operand(&s, s.loaded, row->operand[s.loaded]);
    /* A row without operands, such as a factorial's, has its number in param. */
    if (!row->operands && !is_family(&s, "text"))
        read_operand(&s, s.loaded++, row->param);
    return &s;
}

static void teardown(void *p) {
    state *s = p;
    while (s->loaded--)
        unload(s, s->loaded);
}

static void check(void *p) {
    state *s = p;
    char *json;
    size_t size;
    if (!(s->out = open_memstream(&json, &size)))
        abort();
    current(s);
    fclose(s->out);
    s->out = NULL;
    attrib_result_json("%s", json);
    free(json);
}

static void define(const char *family, const char *op, void (*call)(void *)) {
    attrib_case *c = attrib_rows(family, op, call);
    c->arg = (void *)call;
    c->setup = setup;
    c->check = check;
    c->teardown = teardown;
}

static void put_text(FILE *out, const char *text) { fprintf(out, "{\"text\":\"%s\"}", text); }

static void put_sign(FILE *out, int n) { fprintf(out, "{\"integer\":\"%d\"}", (n > 0) - (n < 0)); }

/* OPERATION starts the function family_op, which serves the rows of that family and op. */
#define OPERATION(family, op)                                                \
    static void family##_##op(void *p);                                      \
    __attribute__((constructor)) static void define_##family##_##op(void) { \
        define(#family, #op, family##_##op);                                 \
    }                                                                        \
    static void family##_##op(void *argument)

/* CALL makes a result r, computes it with the last argument, and drops it. */
#define CALL(family, op, declare, init, put, clear, ...) \
    OPERATION(family, op) {                              \
        const state *s = argument;                       \
        declare;                                         \
        init;                                            \
        __VA_ARGS__;                                     \
        if (s->out)                                      \
            put(s->out, r);                              \
        clear;                                           \
    }

#define SIGN(family, op, value) CALL(family, op, int r, , put_sign, attrib_keep_value(r), r = value)

#define EACH for (long i = 0; i < s->length; i++)

#define PUT_ELEMENT(put, x)                        \
    if (s->out) {                                  \
        fputs(i ? "," : "{\"list\":[", s->out);    \
        put(s->out, x);                            \
        fputs(i + 1 < s->length ? "" : "]}", s->out); \
    }

/* ELEMENTWISE defines op, which fills an array of results, and op_loop, which
 * makes and drops one result at a time. The last argument computes r, for element i. */
#define ELEMENTWISE(family, op, type, init, put, clear, ...)     \
    OPERATION(family, op) {                                      \
        const state *s = argument;                               \
        type *results = allocate(s->length, sizeof(type));       \
        EACH {                                                   \
            __auto_type r = results[i];                          \
            init(r);                                             \
            __VA_ARGS__;                                         \
        }                                                        \
        EACH {                                                   \
            PUT_ELEMENT(put, results[i])                         \
            clear(results[i]);                                   \
        }                                                        \
        free(results);                                           \
    }                                                            \
    OPERATION(family, op##_loop) {                               \
        const state *s = argument;                               \
        EACH {                                                   \
            type r;                                              \
            init(r);                                             \
            __VA_ARGS__;                                         \
            PUT_ELEMENT(put, r)                                  \
            clear(r);                                            \
        }                                                        \
    }

int main(int argc, char **argv) { return attrib_serve(argc, argv); }

#endif

/* Two cases in which nearly every call has a stack of its own. */
#include "attrib.h"

#define APART static __attribute__((noinline, noclone))

static unsigned next(unsigned seed) { return seed * 1664525u + 1013904223u; }

/* Three functions walk a tree, and call each other in an order that a seed decides. */
APART unsigned sum(unsigned seed, int depth);
APART unsigned product(unsigned seed, int depth);
APART unsigned negation(unsigned seed, int depth);
static unsigned (*const nodes[])(unsigned, int) = {sum, product, negation};

static unsigned node(unsigned seed, int depth) { return depth ? nodes[(seed >> 16) % 3](next(seed), depth - 1) : seed; }
APART unsigned sum(unsigned seed, int depth) { return node(seed, depth) + node(~seed, depth); }
APART unsigned product(unsigned seed, int depth) { return node(seed, depth) * node(~seed, depth) + 1; }
APART unsigned negation(unsigned seed, int depth) { return -node(seed, depth); }

static void mutual(void *unused) { attrib_keep_value(node(1, 16)); }

/* Each operation ends in a jump to the next one. */
typedef unsigned operation(const unsigned char *code, unsigned value);
APART operation add, shift, flip, mix, stop;
static operation *const operations[] = {add, shift, flip, mix, stop};

APART unsigned add(const unsigned char *code, unsigned value) { return operations[*code](code + 1, value + 7); }
APART unsigned shift(const unsigned char *code, unsigned value) { return operations[*code](code + 1, value << 1); }
APART unsigned flip(const unsigned char *code, unsigned value) { return operations[*code](code + 1, ~value); }
APART unsigned mix(const unsigned char *code, unsigned value) { return operations[*code](code + 1, next(value)); }
APART unsigned stop(const unsigned char *code, unsigned value) { return value; }

static unsigned char program[5000];

static void interpreter(void *unused) { attrib_keep_value(add(program, 1)); }

int main(int argc, char **argv) {
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof program; i++) program[i] = ((seed = next(seed)) >> 16) % 4;
    program[sizeof program - 1] = 4;
    attrib_add("mutual", mutual);
    attrib_add("interpreter", interpreter);
    return attrib_serve(argc, argv);
}

#include "attrib.h"

static long long made, resets;

static void *first_operand(const attrib_row *row) {
    if (row->bits != 64 || strcmp(row->param, "p") || row->operands != 2) attrib_unsupported();
    return (void *)row->operand[0];
}
static void nothing(void *state) { attrib_keep(state); }
static void length(void *text) { attrib_result_int((long long)strlen((char *)text)); }
static void tally(void *state) { (void)state, made++; }
static void tallies(void *state) { (void)state, attrib_result_int(resets * 1000 + made); }
static void slow_reset(void *state) {
    clock_t start = clock();
    while (clock() - start < CLOCKS_PER_SEC / 50) attrib_keep(state);
    resets++;
}
static void noisy(void *state) { (void)state, printf("{\"result\":1,\"elapsed\":-1}\nhalf a line"), fflush(stdout); }
static void text(void *state) { attrib_result_text((char *)state); }
static void fails(void *state) { (void)state, attrib_fail("out of \"luck\""); }

int main(int argc, char **argv) {
    attrib_case *c = attrib_rows("text", "length", nothing);
    c->setup = first_operand;
    c->check = length;
    attrib_label(attrib_add("tally", tally), "size", "1");
    attrib_add("tallies", nothing)->check = tallies;
    attrib_add("reset", tally)->reset = slow_reset;
    attrib_add("noisy", noisy);
    attrib_add("fails", fails);
    c = attrib_group("g");
    c->arg = (void *)"é\t\"\\";
    c->check = text;
    c->calls = 7;
    c->samples = 9;
    c->mode = "only";
    attrib_variant(c, "a", nothing);
    attrib_variant(c, "b \"é\"", nothing);
    return attrib_serve(argc, argv);
}

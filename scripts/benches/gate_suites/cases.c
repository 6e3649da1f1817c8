/* Cases that allocate, hash and copy. Each has a knob in knobs.h, which a planted regression turns. */
#include "attrib.h"
#include "knobs.h"

static char from[5000], to[5000];
static const char *volatile sentence = "a sentence of middling length, which is copied, measured and searched over and over again";
static const char *const words[] = {"alpha", "alphabet", "alphabetical", "beta", "betamax", "gamma", "gamma ray", "delta"};

static void small_blocks(void *s) {
    for (int i = 0; i < SMALL_BLOCKS; i++) {
        void *volatile p = malloc(24 + i % 4 * 40);
        free(p);
    }
}

static void large_blocks(void *s) {
    for (int i = 0; i < LARGE_BLOCKS; i++) {
        void *volatile p = malloc(2000);
        free(p);
    }
}

static void block_size(void *s) {
    void *volatile p = malloc(BLOCK_SIZE);
    free(p);
}

static void batches(void *s) {
    void *volatile held[24];
    for (int done = 0; done < 24; done += BATCH) {
        for (int i = 0; i < BATCH; i++) held[i] = malloc(200);
        for (int i = 0; i < BATCH; i++) free(held[i]);
    }
}

static void grow(void *s) {
    char *volatile p = NULL;
    for (int i = 1; i <= GROWTHS; i++) p = realloc(p, 100 * i);
    free(p);
}

static void zeroed(void *s) {
    for (int i = 0; i < ZEROED; i++) {
        void *volatile p = calloc(10, 150);
        free(p);
    }
}

static void copy(void *s) {
    for (int i = 0; i < 8; i++) attrib_keep(memcpy(to + 7 * i, from + i, COPIED));
}

static void strings(void *s) {
    for (int i = 0; i < STRINGS; i++) {
        attrib_keep(strcpy(to, sentence + i));
        attrib_keep_value(strlen(sentence + i));
    }
}

static void compare(void *s) {
    for (int i = 0; i < COMPARED; i++) attrib_keep_value(strcmp(words[i % 8], words[(i + 1) % 8]));
}

static void duplicate(void *s) {
    for (int i = 0; i < DUPLICATES; i++) {
        char *volatile p = strdup(sentence + i);
        free(p);
    }
}

static void print(void *s) {
    for (int i = 0; i < PRINTED; i++) attrib_keep_value(snprintf(to, 200, "%s=%d", words[i % 8], 1000 + i));
}

/* Allocation and copying whose cost moves with layout, beside work of the program's own. */
static void mixed(void *s) {
    char *volatile p = realloc(strdup(sentence), 3000);
    for (int i = 0; i < MIXED; i++) attrib_keep_value(i);
    free(p);
}

enum { KEYS = 64, SLOTS = 256 };

static void fill_table(uint64_t (*hash)(const void *), void **keys) {
    void *slots[SLOTS] = {0};
    for (int i = 0; i < KEYS; i++) {
        uint64_t at = hash(keys[i]);
        while (slots[at % SLOTS]) at++;
        slots[at % SLOTS] = keys[i];
    }
    attrib_keep(slots);
}

static void *make_keys(const attrib_row *row) {
    void **keys = malloc(KEYS * sizeof *keys);
    for (int i = 0; i < KEYS; i++) sprintf(keys[i] = malloc(40), "key %d", 100 + 7 * i);
    return keys;
}

static uint64_t by_text(const void *key) {
    uint64_t hash = 0;
    for (const char *c = key; *c; c++) hash = hash * MULTIPLIER + *c;
    return hash;
}

static uint64_t by_address(const void *key) { return (uintptr_t)key * 0x9e3779b97f4a7c15u >> 56; }

static void hash_text(void *keys) { fill_table(by_text, keys); }

static void hash_addresses(void *keys) {
    fill_table(by_address, keys);
    for (int i = 0; i < BESIDE_ADDRESSES; i++) attrib_keep_value(i);
}

void other_cases(void (*add)(const char *, void (*)(void *)));
static void add(const char *id, void (*call)(void *)) { attrib_add(id, call); }

int main(int argc, char **argv) {
    other_cases(add);
    add("small_blocks", small_blocks);
    add("large_blocks", large_blocks);
    add("block_size", block_size);
    add("batch", batches);
    add("growths", grow);
    add("zeroed", zeroed);
    add("copied", copy);
    add("strings", strings);
    add("compared", compare);
    add("duplicates", duplicate);
    add("printed", print);
    add("mixed", mixed);
    attrib_add("multiplier", hash_text)->setup = make_keys;
    attrib_add("beside_addresses", hash_addresses)->setup = make_keys;
    return attrib_serve(argc, argv);
}

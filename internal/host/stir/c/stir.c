/* Puts glibc's own allocator into a state that depends on the variation alone: at the start, and
 * again in a forked child, which is where a kit runs a case. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

static void *volatile kept;
static unsigned number;

/* Takes every free block, so that nothing that was freed before can be found. */
static void drain(void) {
    const int cached_blocks = 7, largest_cached = 1032;
    for (size_t left = SIZE_MAX;;) {
        struct mallinfo heap = mallinfo();
        size_t binned = heap.fordblks - heap.keepcost;
        if (binned == 0 || binned >= left) break;
        left = binned;
        for (size_t taken = 0; taken < binned + 32 * cached_blocks; taken += 32) kept = malloc(24);
    }
    for (int size = 24; size <= largest_cached; size += 16) {
        for (int i = 0; i < cached_blocks; i++) kept = malloc(size);
    }
}

/* Makes the next block start at one place in a page, whatever lies before it. */
static void fill_page(void) {
    const size_t page = 4096;
    kept = malloc(24);
    kept = malloc(2 * page - (uintptr_t)kept % page);
}

static void stir(void) {
    enum { MOST = 48 };
    unsigned seed = number;
    drain();
    fill_page();
    /* The first variation leaves no holes, and later ones leave more. */
    void *holes[MOST];
    unsigned count = (number - 1) * (number - 1) % MOST;
    for (unsigned i = 0; i < count; i++) {
        size_t scale = (size_t)2048 >> (i % 3 * 3);
        holes[i] = malloc(scale + rand_r(&seed) % (2 * scale));
        kept = malloc(24);
    }
    kept = malloc(24 + rand_r(&seed) % 4096);
    for (unsigned i = 0; i < count; i++) free(holes[i]);
}

/* A fork in that child is the case's own work. */
static void stir_first_child(void) {
    static int done;
    if (!done) stir();
    done = 1;
}

__attribute__((constructor)) static void start(void) {
    const char *text = getenv("ATTRIB_HEAP");
    if (!text) return;
    number = atoi(text);
    stir();
    pthread_atfork(NULL, NULL, stir_first_child);
}

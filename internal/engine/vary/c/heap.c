/* An allocator that reports the sizes and the order of requests, whatever was allocated before.
 *
 * It starts a new generation in a forked child, which is where a kit runs a case. So with one
 * variation both sides' cases get the same addresses, and with another they get others. */

enum { SMALL = 1040, CLASSES = 256, GENERATIONS = 8 };

/* It lies in the 8 bytes before a block, so that blocks are as far apart as glibc's. */
typedef struct {
    uint32_t born;  /* the number of requests until then; in a moved header, the distance to the block's start */
    byte class, generation, moved, unused;
} header;

/* The kernel clears this in a forked child. */
static struct heap {
    int started, locked;
    uint32_t requests;
    uint64_t gaps, entropy;
    byte *next, *end;
    void *free[CLASSES];
} *heap;
static unsigned generation;

static void attrib_blind_heap_lock(void) {
    const int wipe_on_fork = 18;
    if (!heap) {
        heap = (struct heap *)attrib_blind_map(0, sizeof *heap, READ | WRITE, ANONYMOUS, -1, 0);
        attrib_blind_system(SYS_MADVISE, (long)heap, sizeof *heap, wipe_on_fork, 0, 0, 0);
    }
    while (__atomic_exchange_n(&heap->locked, 1, __ATOMIC_ACQUIRE)) attrib_blind_system(SYS_YIELD, 0, 0, 0, 0, 0, 0);
    if (heap->started) return;
    heap->started = 1;
    generation = (generation + 1) % GENERATIONS;
    heap->gaps = variation;
    heap->entropy = ~variation;
    /* Valgrind gives a program the lowest 64 GiB, and fills them from below. */
    uintptr_t start = ((uintptr_t)(generation + 2) << 32) + (attrib_blind_random(&heap->gaps) % 4096 << 16);
    heap->next = heap->end = (byte *)start;
    for (int i = 0; i < CLASSES; i++) heap->free[i] = NULL;
}

static void attrib_blind_heap_unlock(void) { __atomic_store_n(&heap->locked, 0, __ATOMIC_RELEASE); }

/* Small classes are 16 bytes apart, and then there are four for each doubling. A size includes the header. */
static size_t attrib_blind_heap_size(unsigned class) {
    if (class <= SMALL / 16) return 16 * class;
    class -= SMALL / 16;
    return (size_t)(4 + class % 4) << (8 + class / 4);
}

static unsigned attrib_blind_heap_class(size_t n) {
    size_t size = n + sizeof(header);
    if (size <= SMALL) return size <= 32 ? 2 : (size + 15) / 16;
    unsigned class = SMALL / 16;
    while (attrib_blind_heap_size(class) < size) class++;
    return class;
}

static header *attrib_blind_heap_header(void *p) { return (header *)p - 1; }

static byte *attrib_blind_heap_carve(size_t size) {
    const size_t step = 1 << 22;
    uint64_t chance = attrib_blind_random(&heap->gaps);
    size_t gap = chance % 8 == 0 ? 16 * (chance >> 8 & 15) : 0;
    if (gap + size > (size_t)(heap->end - heap->next)) {
        size_t more = (size / step + 2) * step;
        byte *start = attrib_blind_map((uintptr_t)heap->end, more, READ | WRITE, ANONYMOUS | NO_RESERVE, -1, 0);
        if (!start) return NULL;
        heap->next = start + 16 * (1 + (chance >> 16) % 4096);
        heap->end = start + more;
    }
    heap->next += gap + size;
    return heap->next - size;
}

static void *attrib_blind_heap_take(size_t n, int zeroed) {
    if (n >> 40) return NULL;
    unsigned class = attrib_blind_heap_class(n);
    attrib_blind_heap_lock();
    void *p = heap->free[class];
    int reused = p != NULL;
    if (reused) {
        heap->free[class] = *(void **)p;
    } else {
        p = attrib_blind_heap_carve(attrib_blind_heap_size(class));
    }
    if (p) *attrib_blind_heap_header(p) = (header){++heap->requests, class, generation, 0, 0};
    attrib_blind_heap_unlock();
    if (reused && zeroed) attrib_blind_fill(p, 0, n);
    return p;
}

static byte *attrib_blind_heap_start(void *p) {
    header *h = attrib_blind_heap_header(p);
    return h->moved ? (byte *)p - h->born : p;
}

/* Returns how many requests ago the block was taken, or 0 if that was long ago. */
static uint32_t attrib_blind_heap_give(void *block) {
    void *p = attrib_blind_heap_start(block);
    header *h = attrib_blind_heap_header(p);
    uint32_t age = 0;
    attrib_blind_heap_lock();
    /* To use an older block again would bring back the addresses of the start-up. */
    if (h->generation == generation) {
        age = ++heap->requests - h->born;
        *(void **)p = heap->free[h->class];
        heap->free[h->class] = p;
    }
    attrib_blind_heap_unlock();
    return age < 256 ? age : 0;
}

/* glibc keeps small blocks in a cache, and searches for larger ones. */
static void attrib_blind_heap_asked(size_t n, long besides) {
    attrib_blind_heap_weight((n + sizeof(header) <= SMALL ? 20 : 60) + besides);
    attrib_blind_heap_detail(2 + 2 * ((n + 23) / 16 % 29));
}

static size_t attrib_blind_heap_malloc_usable_size(void *p) {
    if (!p) return 0;
    byte *start = attrib_blind_heap_start(p);
    return attrib_blind_heap_size(attrib_blind_heap_header(start)->class) - sizeof(header) - ((byte *)p - start);
}

static void *attrib_blind_heap_malloc(size_t n) {
    attrib_blind_heap_asked(n, 0);
    return attrib_blind_heap_take(n, 0);
}

static void *attrib_blind_heap_calloc(size_t count, size_t size) {
    size_t n;
    if (__builtin_mul_overflow(count, size, &n) || n >> 40) return NULL;
    attrib_blind_heap_asked(n, 40 + (n < 1 << 17 ? n : 1 << 17) / 16);
    return attrib_blind_heap_take(n, 1);
}

static void attrib_blind_heap_free(void *p) {
    if (!p) {
        attrib_blind_heap_weight(2);
        return;
    }
    attrib_blind_heap_weight(attrib_blind_heap_malloc_usable_size(p) < SMALL ? 20 : 50);
    /* A sum of plain ages would be the same in whatever order a batch is freed. */
    uint32_t age = attrib_blind_heap_give(p);
    attrib_blind_heap_detail(2 + 2 * (age * age % 31));
}

static void *attrib_blind_heap_realloc(void *p, size_t n) {
    if (!p) return attrib_blind_heap_malloc(n);
    if (!n) {
        attrib_blind_heap_free(p);
        return NULL;
    }
    attrib_blind_heap_asked(n, 40);
    size_t room = attrib_blind_heap_malloc_usable_size(p);
    if (n <= room && n > room / 2) return p;
    void *moved = attrib_blind_heap_take(n, 0);
    if (moved) {
        attrib_blind_copy(moved, p, n < room ? n : room);
        attrib_blind_heap_give(p);
    }
    return moved;
}

static void *attrib_blind_heap_memalign(size_t alignment, size_t n) {
    if (alignment <= 16) return attrib_blind_heap_malloc(n);
    if (n >> 40 || alignment >> 31) return NULL;
    attrib_blind_heap_asked(n, 100);
    byte *start = attrib_blind_heap_take(n + alignment, 0);
    if (!start) return NULL;
    size_t skipped = alignment - (uintptr_t)start % alignment;
    *attrib_blind_heap_header(start + skipped) = (header){skipped, 0, 0, 1, 0};
    return start + skipped;
}

static int attrib_blind_heap_posix_memalign(void **p, size_t alignment, size_t n) {
    const int no_memory = 12, invalid = 22;
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return invalid;
    void *block = attrib_blind_heap_memalign(alignment, n);
    if (!block) return no_memory;
    *p = block;
    return 0;
}

static void *attrib_blind_heap_valloc(size_t n) { return attrib_blind_heap_memalign(4096, n); }

/* Hash tables take their seeds from here, so both sides get the same. */
static long attrib_blind_heap_getrandom(byte *to, size_t n) {
    attrib_blind_heap_lock();
    for (size_t i = 0; i < n; i++) to[i] = (byte)attrib_blind_random(&heap->entropy);
    attrib_blind_heap_unlock();
    return n;
}

/* A library that is preloaded into a program, and keeps a ledger of its allocations.
 *
 * The ledger is a file, named by ATTRIB_LEDGER, that attrib reads between commands; ledger.go
 * has the same layout. It divides each process's life into segments, which end wherever the
 * process reads the clock. This library does not know which segments are a case's calls.
 * It never allocates on the program's heap.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* <stdlib.h> and <sys/mman.h> stay out, since each libc declares the hooked functions in its own way. */
char *getenv(const char *name);
enum { READ_WRITE = 3, SHARED = 1, PRIVATE_ANONYMOUS = 0x22 };

/* ---- The ledger ---- */

enum { SEGMENTS = 1 << 20, OBJECTS = 1024, PATH = 1024, SITE_BYTES = 1 << 28, DEPTH = 256, NO_OBJECT = 0xffff };
enum { WANT_DEPTHS = 1, WANT_STACKS = 2 };
enum { LOADED = 1, OWN_MALLOC = 2, FULL = 4 };
enum { BY_NOTHING, BY_CLOCK, BY_CUT, BY_BEGIN, BY_END, BY_START };

/* net, high and low are live bytes, above those at the segment's start. */
struct segment {
    uint32_t pid, thread, opened_by, depth;
    int64_t allocs, bytes, net, high, low, maps;
};

/* A site is what one stack allocated in one segment. A frame is an object's index and an address in it. */
struct site {
    uint32_t epoch, segment, depth, next;
    int64_t allocs, bytes, live;
    /* at_peak is what was live when the segment's high was stamp. If that has risen since, live is. */
    int64_t at_peak, stamp;
    uint64_t frames[];
};

static struct ledger {
    uint64_t cursor; /* the epoch, which attrib raises for each command, above the count of segments */
    uint32_t want, state, objects, site_bytes, unused[10];
    struct segment segments[SEGMENTS];
    char paths[OBJECTS][PATH];
    char sites[SITE_BYTES];
} *ledger;

static struct segment *segment, spare;
static uint32_t epoch, pid;

static void report(uint32_t state) { __atomic_fetch_or(&ledger->state, state, __ATOMIC_RELAXED); }

static void open_segment(uint32_t opened_by, uint32_t thread, uint32_t depth) {
    uint64_t cursor = __atomic_fetch_add(&ledger->cursor, 1, __ATOMIC_SEQ_CST);
    epoch = (uint32_t)(cursor >> 32);
    segment = (uint32_t)cursor < SEGMENTS ? &ledger->segments[(uint32_t)cursor] : &spare;
    *segment = (struct segment){.pid = pid, .thread = thread, .opened_by = opened_by, .depth = depth};
    if (segment == &spare) report(FULL);
}

static void renew_segment(void) {
    if (!segment || epoch != __atomic_load_n(&ledger->cursor, __ATOMIC_SEQ_CST) >> 32) open_segment(BY_NOTHING, 0, 0);
}

/* ---- Starting, and taking turns ---- */

/* A thread is busy while it is in this library, or in the allocator below it. What it allocates then is not the program's. */
static __thread int busy __attribute__((tls_model("initial-exec")));
static __thread uint32_t thread_id __attribute__((tls_model("initial-exec")));
static char locked;

static void lock(void) {
    while (__atomic_test_and_set(&locked, __ATOMIC_ACQUIRE)) sched_yield();
}

static void unlock(void) { __atomic_clear(&locked, __ATOMIC_RELEASE); }

static void before_fork(void) {
    busy++;
    lock();
}

static void after_fork(void) {
    unlock();
    busy--;
}

static void in_child(void) {
    pid = (uint32_t)getpid();
    thread_id = 0;
    segment = NULL;
    after_fork();
}

static void *map(size_t size, int flags, int fd) {
    long at = syscall(SYS_mmap, NULL, size, READ_WRITE, flags, fd, 0);
    return at == -1 ? NULL : (void *)at;
}

static struct {
    void *(*malloc)(size_t), *(*calloc)(size_t, size_t), *(*realloc)(void *, size_t);
    void (*free)(void *);
} next;

static char program[PATH];
static void *own_base;

static void open_ledger(void) {
    const char *path = getenv("ATTRIB_LEDGER");
    int fd = path ? (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    Dl_info own, first;
    if (fd < 0) return;
    ledger = map(sizeof *ledger, SHARED, fd);
    close(fd);
    if (!ledger) return;
    pid = (uint32_t)getpid();
    if (readlink("/proc/self/exe", program, PATH - 1) < 0) program[0] = 0;
    report(LOADED);
    open_segment(BY_START, 0, 0);
    dladdr((void *)open_ledger, &own);
    own_base = own.dli_fbase;
    /* A program that merely takes malloc's address has an undefined symbol for it, which dlsym finds too. */
#ifdef __GLIBC__
    const ElfW(Sym) *symbol = NULL;
    dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT);
    if (symbol && symbol->st_shndx == SHN_UNDEF) return;
#else
    dladdr(dlsym(RTLD_DEFAULT, "malloc"), &first);
#endif
    if (first.dli_fbase != own_base) report(OWN_MALLOC);
}

/* Other libraries may allocate before this constructor's turn, so each hook calls it too. */
static __attribute__((constructor)) void start(void) {
    static int started;
    int saved;
    if (started) return;
    started = 1;
    saved = errno;
    busy++;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.free = dlsym(RTLD_NEXT, "free");
    open_ledger();
    pthread_atfork(before_fork, after_fork, in_child);
    busy--;
    errno = saved;
}

/* Reports whether what this thread does next is to be entered in the ledger. Each enter needs a leave. */
static int enter(void) {
    start();
    return !busy++ && ledger;
}

static void leave(void) { busy--; }

/* ---- Live blocks: a hash table with linear probing ---- */

struct block {
    uintptr_t at;
    int64_t size;
    struct site *site;
};

static struct block *blocks;
static size_t slots, used;

static size_t home(uintptr_t at) { return (size_t)(((uint64_t)at * 0x9e3779b97f4a7c15u) >> 28) & (slots - 1); }

static size_t slot_of(uintptr_t at) {
    size_t i = home(at);
    while (blocks[i].at && blocks[i].at != at) i = (i + 1) & (slots - 1);
    return i;
}

static int grow(void) {
    size_t before = slots, after = slots ? 2 * slots : 512;
    struct block *old = blocks, *fresh = map(after * sizeof *fresh, PRIVATE_ANONYMOUS, -1);
    if (!fresh) return 0;
    blocks = fresh;
    slots = after;
    for (size_t i = 0; i < before; i++) {
        if (old[i].at) blocks[slot_of(old[i].at)] = old[i];
    }
    if (old) syscall(SYS_munmap, old, before * sizeof *old);
    return 1;
}

static void put(struct block b) {
    size_t i;
    if (2 * used >= slots && !grow()) {
        report(FULL);
        return;
    }
    i = slot_of(b.at);
    used += !blocks[i].at;
    blocks[i] = b;
}

/* Removes a block. One that is not known has no size. */
static struct block take(void *at) {
    struct block found = {0};
    size_t hole, mask = slots - 1;
    if (!slots || !at) return found;
    hole = slot_of((uintptr_t)at);
    if (!blocks[hole].at) return found;
    found = blocks[hole];
    for (size_t i = (hole + 1) & mask; blocks[i].at; i = (i + 1) & mask) {
        if (((i - home(blocks[i].at)) & mask) < ((i - hole) & mask)) continue;
        blocks[hole] = blocks[i];
        hole = i;
    }
    blocks[hole].at = 0;
    used--;
    return found;
}

/* ---- Stacks ---- */

struct stack {
    int depth;
    void *addresses[DEPTH];
    uint64_t frames[DEPTH];
};

static uint64_t object_index(const char *path) {
    uint32_t i, known = __atomic_load_n(&ledger->objects, __ATOMIC_SEQ_CST);
    for (i = 0; i < known && i < OBJECTS; i++) {
        if (!strcmp(ledger->paths[i], path)) return i;
    }
    if (known >= OBJECTS || (i = __atomic_fetch_add(&ledger->objects, 1, __ATOMIC_SEQ_CST)) >= OBJECTS) return NO_OBJECT;
    strncpy(ledger->paths[i], path, PATH - 1);
    return i;
}

/* Fills in the frames that lie in one object. This library's own become 0. */
static int locate(struct dl_phdr_info *object, size_t size, void *data) {
    struct stack *s = data;
    (void)size;
    for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
        uint64_t index = NO_OBJECT;
        if (p->p_type != PT_LOAD || !(p->p_flags & PF_X)) continue;
        for (int i = 0; i < s->depth; i++) {
            /* A return address may belong to the line after the call. */
            uintptr_t address = (uintptr_t)s->addresses[i] - 1 - object->dlpi_addr;
            if (address - p->p_vaddr >= p->p_memsz) continue;
            if ((void *)object->dlpi_addr == own_base) {
                s->frames[i] = 0;
                continue;
            }
            if (index == NO_OBJECT) index = object_index(*object->dlpi_name ? object->dlpi_name : program);
            s->frames[i] = index << 48 | address;
        }
    }
    return 0;
}

static struct site *site_of(const struct stack *s) {
    enum { BUCKETS = 1 << 18 };
    static uint32_t buckets[BUCKETS]; /* each is an offset plus 1, as a site's next is */
    uint32_t index = (uint32_t)(segment - ledger->segments), *bucket, at;
    uint32_t frame_bytes = (uint32_t)s->depth * sizeof *s->frames, size = sizeof(struct site) + frame_bytes;
    uint64_t hash = (uint64_t)epoch << 32 | index;
    struct site *site;
    if (ledger->state & FULL) return NULL;
    for (int i = 0; i < s->depth; i++) hash = ((hash >> 29) ^ hash ^ s->frames[i]) * 0x9e3779b97f4a7c15u;
    bucket = &buckets[hash >> 46];
    for (at = *bucket; at; at = site->next) {
        site = (struct site *)(ledger->sites + at - 1);
        if (site->epoch != epoch || site->segment != index || site->depth != (uint32_t)s->depth) continue;
        if (!memcmp(site->frames, s->frames, frame_bytes)) return site;
    }
    at = __atomic_fetch_add(&ledger->site_bytes, size, __ATOMIC_SEQ_CST);
    if (at > SITE_BYTES - size) {
        report(FULL);
        return NULL;
    }
    site = (struct site *)(ledger->sites + at);
    *site = (struct site){.epoch = epoch, .segment = index, .depth = (uint32_t)s->depth, .next = *bucket};
    memcpy(site->frames, s->frames, frame_bytes);
    *bucket = at + 1;
    return site;
}

/* ---- Entering what happens. These need the lock. ---- */

static void change_live(struct site *site, int64_t by) {
    if (site) {
        if (site->epoch == epoch && site->stamp != ledger->segments[site->segment].high) {
            site->stamp = ledger->segments[site->segment].high;
            site->at_peak = site->live;
        }
        site->live += by;
    }
    segment->net += by;
}

/* Enters that one block has taken the place of another. Either may be missing. */
static void replace(struct block old, void *at, size_t size, const struct stack *s) {
    renew_segment();
    change_live(old.site, -old.size);
    if (at) {
        struct block b = {(uintptr_t)at, (int64_t)size, s ? site_of(s) : NULL};
        put(b);
        segment->allocs++;
        segment->bytes += b.size;
        if (b.site) {
            b.site->allocs++;
            b.site->bytes += b.size;
        }
        change_live(b.site, b.size);
    }
    if (segment->net > segment->high) segment->high = segment->net;
    if (segment->net < segment->low) segment->low = segment->net;
}

/* ---- The hooks ---- */

/* The loader's lock is taken here, so the stack must be found before ours is. */
static __attribute__((noinline)) void replace_with_stack(struct block old, void *at, size_t size) {
    struct stack s;
    s.depth = backtrace(s.addresses, DEPTH);
    for (int i = 0; i < s.depth; i++) s.frames[i] = (uint64_t)NO_OBJECT << 48;
    dl_iterate_phdr(locate, &s);
    lock();
    replace(old, at, size, &s);
    unlock();
}

static void record(struct block old, void *at, size_t size) {
    int saved = errno;
    if (at && ledger->want & WANT_STACKS) {
        replace_with_stack(old, at, size);
    } else {
        lock();
        replace(old, at, size, NULL);
        unlock();
    }
    errno = saved;
}

/* Ends a hook that began with enter, and has asked the real allocator for a block. */
static void *allocated(int counts, void *at, size_t size) {
    if (counts && at) record((struct block){0}, at, size);
    leave();
    return at;
}

/* Older versions of dlsym allocate, before there is an allocator to hand on to. */
static char early[4096] __attribute__((aligned(16)));

static void *early_block(size_t size) {
    static size_t taken;
    if (size > sizeof early - taken) return NULL;
    taken += (size + 15) & ~(size_t)15;
    return early + taken - ((size + 15) & ~(size_t)15);
}

void *malloc(size_t size) {
    int counts = enter();
    return allocated(counts, next.malloc ? next.malloc(size) : early_block(size), size);
}

void *calloc(size_t n, size_t size) {
    int counts = enter();
    return allocated(counts, next.calloc ? next.calloc(n, size) : early_block(n * size), n * size);
}

/* A block leaves the table before it is freed, since another thread may get its address at once. */
void free(void *at) {
    if (!at || (uintptr_t)at - (uintptr_t)early < sizeof early) return;
    if (enter()) {
        lock();
        replace(take(at), NULL, 0, NULL);
        unlock();
    }
    next.free(at);
    leave();
}

void *realloc(void *at, size_t size) {
    int counts = enter();
    struct block old = {0};
    void *moved;
    if (counts) {
        lock();
        old = take(at);
        unlock();
    }
    moved = next.realloc(at, size);
    if (counts && (moved || !size)) {
        record(old, moved, size);
    } else if (old.at) {
        lock();
        put(old);
        unlock();
    }
    leave();
    return moved;
}

/* Declares real, the function of this name that the hook hides. */
#define REAL(name)                    \
    static __typeof__(name) *real;    \
    if (!real) {                      \
        busy++;                       \
        real = dlsym(RTLD_NEXT, #name); \
        busy--;                       \
    }

/* C++'s aligned new rounds the size up before it calls one of the functions below. */
static __thread size_t unrounded __attribute__((tls_model("initial-exec")));

static size_t as_requested(size_t size) {
    if (unrounded) size = unrounded;
    unrounded = 0;
    return size;
}

void *aligned_alloc(size_t alignment, size_t size) {
    REAL(aligned_alloc)
    int counts = enter();
    return allocated(counts, real(alignment, size), as_requested(size));
}

void *memalign(size_t alignment, size_t size) {
    REAL(memalign)
    int counts = enter();
    return allocated(counts, real(alignment, size), as_requested(size));
}

int posix_memalign(void **at, size_t alignment, size_t size) {
    REAL(posix_memalign)
    int counts = enter(), error = real(at, alignment, size);
    allocated(counts, error ? NULL : *at, as_requested(size));
    return error;
}

void *valloc(size_t size) {
    REAL(valloc)
    int counts = enter();
    return allocated(counts, real(size), size);
}

void *pvalloc(size_t size) {
    REAL(pvalloc)
    int counts = enter();
    return allocated(counts, real(size), size);
}

/* operator new(size_t, std::align_val_t). It cannot be found if only a plug-in has loaded C++'s library. */
void *_ZnwmSt11align_val_t(size_t size, size_t alignment) {
    REAL(_ZnwmSt11align_val_t)
    void *at;
    unrounded = size;
    at = real ? real(size, alignment) : memalign(alignment, size);
    unrounded = 0;
    return at;
}

/* Mappings are only counted, so that attrib can say that its figures lack them. */
static void *mapped(void *at, int flags) {
    if (enter() && (flags & PRIVATE_ANONYMOUS) == PRIVATE_ANONYMOUS) {
        lock();
        renew_segment();
        segment->maps++;
        unlock();
    }
    leave();
    return at;
}

void *mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset) {
    return mapped((void *)syscall(SYS_mmap, at, size, protection, flags, fd, offset), flags);
}

void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));

/* A reading of the clock may come from inside an allocator that is starting up, so it does not call start. */
static __attribute__((noinline)) void mark(uint32_t opened_by) {
    void *addresses[DEPTH];
    int depth = 0, saved = errno;
    if (busy || !ledger) return;
    busy++;
    if (!thread_id) thread_id = (uint32_t)syscall(SYS_gettid);
    if (ledger->want & WANT_DEPTHS) depth = backtrace(addresses, DEPTH);
    lock();
    open_segment(opened_by, thread_id, (uint32_t)depth);
    unlock();
    busy--;
    errno = saved;
}

int clock_gettime(clockid_t id, struct timespec *time) {
    REAL(clock_gettime)
    mark(BY_CLOCK);
    return real(id, time);
}

int gettimeofday(void *time, void *zone) {
    REAL(gettimeofday)
    mark(BY_CLOCK);
    return real(time, zone);
}

int timespec_get(struct timespec *time, int base) {
    REAL(timespec_get)
    mark(BY_CLOCK);
    return real(time, base);
}

clock_t clock(void) {
    REAL(clock)
    mark(BY_CLOCK);
    return real();
}

pid_t getppid(void) {
    mark(BY_CUT);
    return (pid_t)syscall(SYS_getppid);
}

/* For a harness whose own code runs in the program: it finds this with dlsym, or as a weak symbol. */
void attrib_timed(int begins) { mark(begins ? BY_BEGIN : BY_END); }

/* Catch2 runs every benchmark through a virtual function that takes a Chronometer:
 * a stopwatch and a number of iterations. The hook passes its own in their place. */

/* This option of a run is the benchmark's place among those of its test case. */
#define WANTED (shared->option[0])

/* This is Catch::Benchmark::Detail::ChronometerConcept. */
struct stopwatch {
    const struct stopwatch_methods *methods;
};
struct stopwatch_methods {
    void (*start)(struct stopwatch *);
    void (*finish)(struct stopwatch *);
};

static void start(struct stopwatch *self) {
    (void)self;
    start_stretch();
}

static void finish(struct stopwatch *self) {
    (void)self;
    pause_timing();
}

static void ignore(struct stopwatch *self) { (void)self; }

static const struct stopwatch_methods measuring = {start, finish}, idle = {ignore, ignore};

/* Before a benchmark, Catch2 reads the clock in a tight loop until a second or so has
 * passed. In such a burst the clock is hurried, which also makes it end alike each time. */
enum { BURST = 5000, HURRY = 1000000 };
static int64_t ahead;

static int read_clock(clockid_t id, struct timespec *t, void *caller) {
    static void *last_frame;
    static long burst;
    (void)caller;
    if (id != CLOCK_MONOTONIC || timing || !on_main_thread() || shared->batch) return real_clock(id, t);
    burst = __builtin_frame_address(0) == last_frame ? burst + 1 : 0;
    last_frame = __builtin_frame_address(0);
    if (burst > BURST) ahead += HURRY;
    int64_t nanoseconds = now() + ahead;
    *t = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    return 0;
}

/* Profiles are rooted here. */
EXPORT __attribute__((noinline)) void attrib_benchmark(void *self, struct stopwatch *stopwatch, int iterations) {
    ((void (*)(void *, struct stopwatch *, int))original_of(self))(self, stopwatch, iterations);
    __asm__ volatile("");
}

static void serve(void *self) {
    struct stopwatch own = {&measuring};
    shared->batch = 1;
    instrument();
    for (;;) {
        request(ZERO);
        attrib_benchmark(self, &own, (int)shared->n);
        if (shared->stretches == 0) give_up("no loop");
        request(DUMP);
        answer_run();
        next_run();
    }
}

/* Catch2 calls a benchmark once to plan, and once for its only sample. One that is
 * not wanted still makes an iteration, since later code may rely on what it did. */
static void call_hook(void *self, struct stopwatch *theirs, int iterations) {
    static int planned;
    struct stopwatch own = {&idle};
    (void)iterations;
    ahead = 0;
    if (planned) {
        planned = 0;
    } else {
        if (shared->seen++ == WANTED) serve(self);
        attrib_benchmark(self, &own, 1);
        planned = 1;
    }
    /* After an hour, the plan needs no longer run. */
    theirs->methods->start(theirs);
    ahead += 3600 * (int64_t)1000000000;
    theirs->methods->finish(theirs);
    ahead = 0;
}

static int is_call_function(const char *symbol) {
    return strstr(symbol, "_ZNK5Catch9Benchmark6Detail17BenchmarkFunction5modelI") == symbol && strstr(symbol, "E4callE");
}

static void take_over(void) { hook_virtuals(is_call_function, (void *)call_hook); }

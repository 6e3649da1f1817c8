/* Google Benchmark runs every benchmark through the virtual function Run(State&).
 * The hook sets the state's number of iterations before it passes the call on. */
#include <sys/personality.h>

/* These are the options of a run. */
#define THREADS (shared->option[0])         /* 0 leaves the benchmark to the framework */
#define MOST_ITERATIONS (shared->option[1]) /* from Iterations(), or 0 */
#define HOST_ENDS (shared->option[2])       /* The framework will not call the benchmark for ever. */

/* This is how benchmark::State begins. Users' loops inline it, so it has been the same since 1.4. */
struct state {
    int64_t remaining, leftover, iterations;
    char started, finished;
    char error_before_1_8, padding;
    uint32_t skipped_since_1_8;
};
enum { SKIPPED_WITH_MESSAGE = 1 };

static struct {
    uintptr_t timer_from, timer_to; /* the code in which a reading of the CPU's clock is the timer's */
    const char *fault;
    long chunk; /* calls in this use of Run */
} *benchmark;

PER_THREAD struct state *running;
PER_THREAD uintptr_t first_reader, last_reader;

/* A case begins with a trial of one iteration, which shows the size of any batch and how the timer is read. */
static int is_trial(void) { return shared->batch == 0; }

/* The timer reads the CPU's clock whenever it starts or stops. That clock then stands
 * still, so no run seems long enough to the framework, which goes on to another. */
static int read_clock(clockid_t id, struct timespec *t, void *caller) {
    if (!running || !running->started || running->finished || (id != CLOCK_THREAD_CPUTIME_ID && id != CLOCK_PROCESS_CPUTIME_ID)) {
        return real_clock(id, t);
    }
    last_reader = (uintptr_t)caller;
    if (!first_reader) first_reader = last_reader;
    if (is_trial() || last_reader < benchmark->timer_from || last_reader > benchmark->timer_to) return real_clock(id, t);
    *t = (struct timespec){0, 0};
    if (timing) {
        pause_timing();
    } else {
        start_stretch();
    }
    return 0;
}

static int widen_to_segment(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    (void)data;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        uintptr_t from = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr, to = from + object->dlpi_phdr[i].p_memsz;
        if (object->dlpi_phdr[i].p_type != PT_LOAD || first_reader < from || first_reader >= to) continue;
        benchmark->timer_from = from;
        benchmark->timer_to = to;
        return 1;
    }
    return 0;
}

/* find_timer tells the timer's readings from the benchmark's own. A run's first and last are
 * the timer's. They come from one place, unless link-time inlining has spread it over its library. */
static void find_timer(void) {
    if (first_reader == last_reader) {
        benchmark->timer_from = benchmark->timer_to = first_reader;
    } else {
        dl_iterate_phdr(widen_to_segment, NULL);
    }
}

/* Profiles are rooted here. */
EXPORT __attribute__((noinline)) void attrib_benchmark(void *self, struct state *state) {
    ((void (*)(void *, struct state *))original_of(self))(self, state);
    __asm__ volatile("");
}

/* together has one of the benchmark's threads do something while all are waiting. */
static void together(void (*act)(void)) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t passed = PTHREAD_COND_INITIALIZER;
    static long waiting, round;
    pthread_mutex_lock(&lock);
    if (++waiting == THREADS) {
        act();
        waiting = 0;
        round++;
        pthread_cond_broadcast(&passed);
    } else {
        for (long mine = round; mine == round;) pthread_cond_wait(&passed, &lock);
    }
    pthread_mutex_unlock(&lock);
}

static void before_run(void) {
    shared->resumable = 0;
    benchmark->fault = NULL;
    if (is_trial()) return;
    long most = MOST_ITERATIONS / shared->batch;
    benchmark->chunk = shared->n - shared->made;
    if (MOST_ITERATIONS && benchmark->chunk > most) benchmark->chunk = most > 0 ? most : 1;
    request(ZERO);
}

static void nothing(void) {}

static long trial_batch;

static void after_run(void) {
    if (benchmark->fault) give_up(benchmark->fault);
    shared->resumable = 1;
    if (is_trial()) {
        shared->batch = trial_batch;
        return;
    }
    request(DUMP);
    shared->made += benchmark->chunk;
    if (shared->made < shared->n) return;
    shared->elapsed /= THREADS;
    shared->stretches /= THREADS;
    if (HOST_ENDS) leave_done();
    answer_run();
    next_run();
}

static const char *fault_of(const struct state *state) {
    if (state->skipped_since_1_8 == SKIPPED_WITH_MESSAGE) return "skipped";
    if (state->skipped_since_1_8 || state->error_before_1_8) return "error";
    if (!state->finished) return "no loop";
    if (!first_reader || timing) return "timer";
    return NULL;
}

static void take_run(void *self, struct state *state) {
    /* Threads are counted unless they are told otherwise, and Callgrind hands that setting on to later ones. */
    int helper = !on_main_thread();
    int measured = !is_trial();
    if (!helper && measured) instrument();
    if (THREADS > 1) together(nothing);
    if (helper && measured) request(TOGGLE);
    together(before_run);

    state->iterations = measured ? benchmark->chunk * shared->batch : 1;
    /* One of these two is padding, whichever the version. */
    state->error_before_1_8 = 0;
    state->skipped_since_1_8 = 0;
    first_reader = 0;
    running = state;
    attrib_benchmark(self, state);
    running = NULL;

    const char *fault = fault_of(state);
    if (fault) benchmark->fault = fault;
    if (!measured) trial_batch = 1 + state->leftover;
    if (!measured) find_timer();
    /* After a run of no iterations, the framework asks for one, and so never reaches its limit. */
    state->remaining = state->leftover = state->iterations = 0;
    together(after_run);
    if (helper && measured) request(TOGGLE);
}

/* A class of the user's may have such a function too, which a benchmark calls, and which may have a result. */
static long run_hook(void *self, struct state *state) {
    if (THREADS == 0 || running) return ((long (*)(void *, struct state *))original_of(self))(self, state);
    take_run(self, state);
    return 0;
}

static int is_run_function(const char *symbol) {
    if (!strstr(symbol, "3RunE")) return 0;
    /* Where a lambda's type has named the state already, the symbol only refers back to that. */
    return strstr(symbol, "_ZN9benchmark8internal15LambdaBenchmarkI") == symbol || strstr(symbol, "3RunERNS_5StateE") ||
           strstr(symbol, "3RunERN9benchmark5StateE");
}

static void take_over(void) {
    benchmark = shared_memory(sizeof *benchmark);
    hook_virtuals(is_run_function, (void *)run_hook);
}

/* From 1.9.3 the program starts itself again unless addresses are fixed, which would leave this library behind. */
EXPORT int personality(unsigned long persona) {
    int old = (int)syscall(SYS_personality, persona);
    return serving && old >= 0 ? old | ADDR_NO_RANDOMIZE : old;
}

/* The core of the library that attrib preloads into a framework's benchmark program.
 *
 * Before the program's own code starts, the process becomes a server. For each
 * case it forks a host, which runs the program's main with the arguments that
 * select that case. The framework's part of the library gets control when the
 * host reaches the benchmark, and then makes one run for each command.
 *
 * The commands, which process.go sends, are:
 *
 *   run CASE N A B C ARG…   make N iterations; A, B and C are the framework's, and the ARGs are in hex
 *   leave                   end the host
 *   output PATH             send what later hosts print to a file
 *   say TEXT                answer TEXT
 *   quit
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))

/* Each framework defines these two. */
static void take_over(void);
static int read_clock(clockid_t id, struct timespec *t, void *caller);

/* What the server, the host and their children share. */
static struct {
    char line[1 << 16]; /* the latest command */
    int unread;         /* A host has left that command to the server. */

    long id, n, option[3]; /* of the latest run */
    int owed;              /* It has no answer yet. */
    int done;              /* It is complete, and the process that made it leaves the answer to its parent. */
    int resumable;         /* If the host ends in good order, another may go on with the run. */
    long made;             /* its iterations so far */
    int64_t elapsed;
    long stretches;
    long readings; /* of the clock, by the measured code */
    long batch;    /* iterations in one call, where the framework knows of several */
    int whole;     /* The timed stretches could not be told from the rest. */
    long seen;     /* benchmarks that the host has come to */
} *shared;

static int serving, counting, commands, answers;
static pthread_t main_thread;

static void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) abort();
    return memory;
}

/* Callgrind's client requests. One is a run of rotations that add up to none, which Valgrind recognises. */
enum { DUMP = 0x43540000, ZERO, TOGGLE, INSTRUMENT = 0x43540004 };

static inline __attribute__((always_inline)) void request(uint64_t code) {
    volatile uint64_t args[6] = {code, 0, 0, 0, 0, 0};
    if (!counting) return;
#if defined(__x86_64__)
    __asm__ volatile("rolq $3,%%rdi; rolq $13,%%rdi; rolq $61,%%rdi; rolq $51,%%rdi; xchgq %%rbx,%%rbx"
                     : : "a"(args) : "rdx", "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4,%0; ror x12,x12,#3; ror x12,x12,#13; ror x12,x12,#51; ror x12,x12,#61; orr x10,x10,x10"
                     : : "r"(args) : "x3", "x4", "cc", "memory");
#else
#error "attrib measures a framework's benchmarks only on x86-64 and arm64"
#endif
}

/* instrument has Callgrind follow calls from here on, with the calling thread left out of the count. */
static void instrument(void) {
    static int instrumented;
    if (instrumented) return;
    instrumented = 1;
    request(INSTRUMENT);
    request(TOGGLE);
}

static int real_clock(clockid_t id, struct timespec *t) {
    static int (*next)(clockid_t, struct timespec *);
    if (!next) next = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
    return next(id, t);
}

EXPORT int clock_gettime(clockid_t id, struct timespec *t) {
    if (!serving) return real_clock(id, t);
    return read_clock(id, t, __builtin_return_address(0));
}

static int64_t now(void) {
    struct timespec t;
    real_clock(CLOCK_MONOTONIC, &t);
    return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

static int on_main_thread(void) { return pthread_equal(pthread_self(), main_thread); }

PER_THREAD int timing;
PER_THREAD int64_t timing_since;

/* The library that watches allocations defines this, in the runs that have it. */
void attrib_timed(int begins) __attribute__((weak));

/* Between resume_timing and pause_timing, the calling thread is timed or counted. */
static void resume_timing(void) {
    timing = 1;
    if (attrib_timed) attrib_timed(1);
    if (!counting) timing_since = now();
    request(TOGGLE);
}

static void pause_timing(void) {
    request(TOGGLE);
    if (!counting) __atomic_add_fetch(&shared->elapsed, now() - timing_since, __ATOMIC_RELAXED);
    if (attrib_timed) attrib_timed(0);
    timing = 0;
}

/* start_stretch is resume_timing where the framework starts its own timer. */
static void start_stretch(void) {
    __atomic_add_fetch(&shared->stretches, 1, __ATOMIC_RELAXED);
    resume_timing();
}

/* say writes one line to attrib. Like all code here, it keeps off the program's heap. */
static __attribute__((format(printf, 1, 2))) void say(const char *format, ...) {
    static char text[sizeof shared->line + 2];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(text, sizeof text - 1, format, values);
    va_end(values);
    text[length++] = '\n';
    for (int sent = 0; sent < length;) {
        ssize_t n = write(answers, text + sent, length - sent);
        if (n < 0 && errno != EINTR) _exit(1);
        if (n > 0) sent += n;
    }
}

/* hear reads one line. attrib sends no other until it has an answer. */
static void hear(char *line, size_t size) {
    size_t length = 0;
    while (length == 0 || line[length - 1] != '\n') {
        ssize_t n = read(commands, line + length, size - length);
        if (n == 0 || (n < 0 && errno != EINTR)) _exit(0);
        if (n > 0) length += n;
    }
    line[length - 1] = 0;
}

/* accept_run starts on the latest command, and returns its arguments. */
static char *accept_run(void) {
    char *rest = shared->line + strlen("run ");
    shared->id = strtol(rest, &rest, 10);
    shared->n = strtol(rest, &rest, 10);
    for (int i = 0; i < 3; i++) shared->option[i] = strtol(rest, &rest, 10);
    shared->made = shared->elapsed = shared->stretches = shared->readings = 0;
    shared->owed = 1;
    return rest;
}

static int is_run(void) { return strncmp(shared->line, "run ", 4) == 0; }

/* answer_run reports a complete run. The calling process is the one in which, or under which, the next will be made. */
static void answer_run(void) {
    shared->owed = shared->done = 0;
    say("{\"elapsed\":%lld,\"host\":%d,\"stretches\":%ld,\"readings\":%ld,\"batch\":%ld,\"whole\":%s}", (long long)shared->elapsed,
        (int)getpid(), shared->stretches, shared->readings, shared->batch, shared->whole ? "true" : "false");
}

/* next_run waits until the host's case is to run again. Any other command ends the host. */
static void next_run(void) {
    hear(shared->line, sizeof shared->line);
    if (!is_run() || atol(shared->line + 4) != shared->id) {
        shared->unread = 1;
        _exit(0);
    }
    accept_run();
}

/* leave_done ends a process that has made its one run. Its parent answers once it
 * is gone, so that its exit cannot disturb the next sample. */
static void leave_done(void) {
    shared->done = 1;
    _exit(0);
}

/* give_up fails the run, for a reason that the framework's Go code knows by this word. */
static void give_up(const char *fault) {
    fflush(NULL);
    shared->owed = 0;
    say("{\"elapsed\":0,\"fault\":\"%s\"}", fault);
    _exit(0);
}

static int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {}
    return status;
}

static void answer_exit(int status) {
    shared->owed = 0;
    say("{\"exited\":%d,\"signal\":%d,\"seen\":%ld}", WIFEXITED(status) ? WEXITSTATUS(status) : 0,
        WIFSIGNALED(status) ? WTERMSIG(status) : 0, shared->seen);
}

static pid_t must_fork(void) {
    pid_t child = fork();
    if (child < 0) {
        perror("attrib: fork");
        _exit(1);
    }
    return child;
}

/* This keeps what one host prints apart from the last one's. */
#define HOST_START "\n[attrib starts the program]\n"

/* become_host serves commands, and returns only in a host, with the arguments of its run. */
static char *become_host(void) {
    for (;;) {
        if (!shared->unread) hear(shared->line, sizeof shared->line);
        shared->unread = 0;
        if (strcmp(shared->line, "leave") == 0) {
            say("{\"host\":%d}", (int)getpid());
        } else if (strncmp(shared->line, "say ", 4) == 0) {
            say("%s", shared->line + 4);
        } else if (strncmp(shared->line, "output ", 7) == 0) {
            int file = open(shared->line + 7, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
            say(dup2(file, 1) < 0 ? "{\"error\":\"cannot write to the temporary folder\"}" : "{}");
        } else if (!is_run()) {
            _exit(0);
        } else {
            char *args = accept_run();
            int status;
            shared->batch = shared->whole = 0;
            do {
                shared->resumable = 0;
                shared->seen = 0;
                if (write(2, HOST_START, strlen(HOST_START)) < 0) _exit(1);
                pid_t host = must_fork();
                if (host == 0) return args;
                status = wait_for(host);
                /* A later run of the case has the same arguments, further along the line or less far. */
                args = shared->line;
                for (int words = 0; words < 6 && args; words++) args = strchr(args + 1, ' ');
            } while (status == 0 && shared->owed && !shared->done && shared->resumable);
            if (shared->done) answer_run();
            if (shared->owed) answer_exit(status);
        }
    }
}

/* with_args returns the program's own arguments, followed by those in hex. */
static char **with_args(int *argc, char **argv, const char *hex) {
    static char text[sizeof shared->line / 2];
    static char *all[1024];
    int n = 0;
    char *end = text;
    for (; n < *argc && n < 1000; n++) all[n] = argv[n];
    while (hex && *hex == ' ' && n < 1023) {
        all[n++] = end;
        for (hex++; *hex && *hex != ' '; hex += 2) *end++ = (char)strtol((char[]){hex[0], hex[1], 0}, NULL, 16);
        *end++ = 0;
    }
    *argc = n;
    return all;
}

/* is_wanted tells the benchmark program from Valgrind's launcher, which is given the same variables. */
static int is_wanted(const char *program) {
    const char *wanted = getenv("ATTRIB_TAKE_OVER");
    struct stat a, b;
    return wanted && stat(wanted, &a) == 0 && stat(program, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* keep_streams keeps what the program reads and prints apart from the commands and answers. */
static void keep_streams(void) {
    commands = fcntl(0, F_DUPFD_CLOEXEC, 100);
    answers = fcntl(1, F_DUPFD_CLOEXEC, 100);
    int nothing = open("/dev/null", O_RDONLY);
    dup2(nothing, 0);
    close(nothing);
    dup2(2, 1);
}

typedef int start_main(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack_end);

/* The fork comes before the program's static constructors, since threads that they start would not survive it. */
EXPORT int __libc_start_main(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack_end) {
    if (argc > 0 && is_wanted(argv[0])) {
        unsetenv("ATTRIB_TAKE_OVER");
        counting = getenv("ATTRIB_MARK") != NULL;
        shared = shared_memory(sizeof *shared);
        main_thread = pthread_self();
        keep_streams();
        now();
        take_over();
        serving = 1;
        argv = with_args(&argc, argv, become_host());
    }
    return ((start_main *)dlsym(RTLD_NEXT, "__libc_start_main"))(main, argc, argv, init, fini, loader_fini, stack_end);
}

/* attrib.h: turns a C or C++ program into an attrib worker. MIT licence.
 *
 *     #include "attrib.h"
 *     static void call(void *text) { attrib_keep_value(strlen((char *)text)); }
 *     int main(int argc, char **argv) {
 *         attrib_add("text.length", call)->arg = argv[0];
 *         return attrib_serve(argc, argv);
 *     }
 *
 * Register and serve from one source file. C99 or C++14, with GCC or Clang, on a POSIX system.
 * The kit never calls malloc, so neither the catalog nor the other cases move a count.
 */
#ifndef ATTRIB_H
#define ATTRIB_H

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __cplusplus
#include <exception>
#include <new>
#include <utility>
#endif

#define ATTRIB_API static __attribute__((unused))

/* What a set-up is given. A named case has its id and arg, and empty fields otherwise. */
typedef struct attrib_row {
    const char *id, *family, *op, *param;
    long bits;
    int operands;
    const char *const *operand;
    void *arg;
} attrib_row;

/* A case, or a group of them. Set what you need on the pointer that registering returns. */
typedef struct attrib_case {
    void *arg;                             /* for the set-up; without one, the state itself */
    void *(*setup)(const attrib_row *row); /* makes the state; not measured */
    void (*call)(void *state);             /* the measured call */
    void (*reset)(void *state);            /* runs before each call; not measured */
    void (*check)(void *state);            /* makes one call, and gives it to an attrib_result_ function */
    void (*teardown)(void *state);
    long calls, samples; /* of a group: fixed calls for each sample, and samples */
    const char *mode;    /* of a group: "only" or "off" */

    /* The rest is the kit's own. */
    const char *id_, *family_, *op_, *labels_;
    const struct attrib_case *group_;
    struct attrib_case *next_;
    void *closure_[4];
} attrib_case;

/* Keeps the memory that p points to, and the work that filled it, from being optimised away. */
#define attrib_keep(p) __asm__ volatile("" : : "r"(p) : "memory")
/* Keeps a number or pointer. */
#define attrib_keep_value(v) __asm__ volatile("" : : "g"(v) : "memory")

/* ---- The kit's own memory and output ---- */

typedef struct {
    char *base;
    size_t used;
} attrib_region_;

#define ATTRIB_REGION_ ((size_t)1 << 28)

static struct {
    attrib_region_ cases, row, answer, lines;
    attrib_case *first, *last, current;
    size_t rows;
    void *state;
    int in, out, marking, instrumented, prepared, unsupported, forked;
    char error[512];
} attrib_k_ __attribute__((unused));

ATTRIB_API void attrib_die_(const char *what) {
    fprintf(stderr, "attrib.h: %s: %s\n", what, strerror(errno));
    _exit(2);
}

/* Regions have a fixed size, so that later mappings land alike whatever they hold. */
ATTRIB_API char *attrib_take_(attrib_region_ *r, size_t size) {
    if (!r->base) {
        int zero = open("/dev/zero", O_RDWR);
        r->base = (char *)mmap(NULL, ATTRIB_REGION_, PROT_READ | PROT_WRITE, MAP_PRIVATE, zero, 0);
        if (r->base == (char *)MAP_FAILED) attrib_die_("mmap");
        close(zero);
    }
    if (size >= ATTRIB_REGION_ - r->used) {
        errno = ENOMEM;
        attrib_die_("a row or an answer is over 256 MiB");
    }
    r->used += size;
    return r->base + r->used - size;
}

ATTRIB_API void *attrib_alloc_(attrib_region_ *r, size_t size) {
    attrib_take_(r, (64 - r->used % 64) % 64);
    return memset(attrib_take_(r, size), 0, size);
}

ATTRIB_API char *attrib_copy_(attrib_region_ *r, const char *s, size_t n) {
    return (char *)memcpy(attrib_alloc_(r, n + 1), s, n);
}

ATTRIB_API const char *attrib_save_(const char *s) {
    return s ? attrib_copy_(&attrib_k_.cases, s, strlen(s)) : NULL;
}

/* ---- Results, for a case's check ---- */

/* Appends to the result, which must be one JSON value in the end. */
ATTRIB_API __attribute__((format(printf, 1, 2))) void attrib_result_json(const char *format, ...) {
    va_list args;
    char *end = attrib_take_(&attrib_k_.answer, 0);
    va_start(args, format);
    attrib_take_(&attrib_k_.answer, (size_t)vsnprintf(end, ATTRIB_REGION_ - attrib_k_.answer.used, format, args));
    va_end(args);
}

ATTRIB_API void attrib_quote_(const char *s) {
    attrib_result_json("\"");
    for (; *s; s++) {
        if ((unsigned char)*s < 32 || *s == '"' || *s == '\\') attrib_result_json("\\u%04x", (unsigned)*s);
        else *attrib_take_(&attrib_k_.answer, 1) = *s;
    }
    attrib_result_json("\"");
}

ATTRIB_API void attrib_field_(const char *before, const char *value, const char *after) {
    attrib_result_json("%s", before);
    attrib_quote_(value);
    attrib_result_json("%s", after);
}

ATTRIB_API void attrib_result_text(const char *text) { attrib_field_("{\"text\":", text, "}"); }
ATTRIB_API void attrib_result_integer(const char *digits) { attrib_field_("{\"integer\":", digits, "}"); }
ATTRIB_API void attrib_result_int(long long n) { attrib_result_json("{\"integer\":\"%lld\"}", n); }

/* Fails the command with a message. Return from the set-up, call or check afterwards. */
ATTRIB_API void attrib_fail(const char *message) {
    snprintf(attrib_k_.error, sizeof attrib_k_.error, "%s", *message ? message : "failed");
}

/* Called in a set-up: this worker has no code for the row. */
ATTRIB_API void attrib_unsupported(void) { attrib_k_.unsupported = 1; }

/* ---- Registering ---- */

/* A group of variants, which share the arg, setup, reset, check and teardown that are set on it. */
ATTRIB_API attrib_case *attrib_group(const char *name) {
    attrib_case *c = (attrib_case *)attrib_alloc_(&attrib_k_.cases, sizeof *c);
    c->id_ = attrib_save_(name);
    return c;
}

/* A case by name. */
ATTRIB_API attrib_case *attrib_add(const char *id, void (*call)(void *state)) {
    attrib_case *c = attrib_group(id);
    c->call = call;
    *(attrib_k_.last ? &attrib_k_.last->next_ : &attrib_k_.first) = c;
    return attrib_k_.last = c;
}

/* The code for the catalog's rows of one family and op. NULL matches any; the first match wins. */
ATTRIB_API attrib_case *attrib_rows(const char *family, const char *op, void (*call)(void *state)) {
    attrib_case *c = attrib_add(NULL, call);
    c->family_ = attrib_save_(family);
    c->op_ = attrib_save_(op);
    return c;
}

/* One variant of a group. Its id is group.name. */
ATTRIB_API attrib_case *attrib_variant(const attrib_case *group, const char *name, void (*call)(void *state)) {
    attrib_case *c;
    attrib_k_.answer.used = 0;
    attrib_result_json("%s.%s", group->id_, name);
    c = attrib_add(attrib_k_.answer.base, call);
    c->group_ = group;
    return c;
}

ATTRIB_API attrib_case *attrib_label(attrib_case *c, const char *key, const char *value) {
    attrib_k_.answer.used = 0;
    if (c->labels_) attrib_result_json("%s,", c->labels_);
    attrib_field_("", key, ":");
    attrib_quote_(value);
    c->labels_ = attrib_save_(attrib_k_.answer.base);
    return c;
}

/* ---- Measuring ---- */

enum { ATTRIB_DUMP_ = 0x43540000, ATTRIB_ZERO_, ATTRIB_TOGGLE_, ATTRIB_INSTRUMENT_ = 0x43540004 };

/* A client request is a run of rotations that add up to none, which Valgrind recognises. */
#if defined(__x86_64__) && defined(__linux__)
#define ATTRIB_MARKS_ ",\"marks\":\"attrib_loop\""
#define ATTRIB_TRAP_(args)                                                              \
    __asm__ volatile("rolq $3,%%rdi; rolq $13,%%rdi; rolq $61,%%rdi; rolq $51,%%rdi;"   \
                     "xchgq %%rbx,%%rbx" : : "a"(args) : "rdx", "cc", "memory")
#elif defined(__aarch64__) && defined(__linux__)
#define ATTRIB_MARKS_ ",\"marks\":\"attrib_loop\""
#define ATTRIB_TRAP_(args)                                                              \
    __asm__ volatile("mov x4,%0; ror x12,x12,#3; ror x12,x12,#13; ror x12,x12,#51;"     \
                     "ror x12,x12,#61; orr x10,x10,x10" : : "r"(args) : "x3", "x4", "cc", "memory")
#else
#define ATTRIB_MARKS_ ""
#define ATTRIB_TRAP_(args) (void)(args)
#endif

#define ATTRIB_REQUEST_(code)                                     \
    do {                                                          \
        static const uint64_t request_[6] = {code, 0, 0, 0, 0, 0}; \
        if (attrib_k_.marking) ATTRIB_TRAP_(request_);            \
    } while (0)

static void attrib_loop_(void (*call)(void *), void *state, uint64_t n) __asm__("attrib_loop");
static __attribute__((noinline, used)) void attrib_loop_(void (*call)(void *), void *state, uint64_t n) {
    ATTRIB_REQUEST_(ATTRIB_TOGGLE_);
    do {
        call(state);
        /* An unrolled loop's fixed cost would depend on n. A register that calls keep saves two moves. */
#ifdef __x86_64__
        __asm__ volatile("" : "+b"(n));
#else
        __asm__ volatile("" : "+r"(n));
#endif
    } while (--n);
    ATTRIB_REQUEST_(ATTRIB_TOGGLE_);
}

ATTRIB_API void attrib_empty_(void *state) { attrib_keep(state); }

#if defined(__linux__) && !defined(CLOCK_MONOTONIC)
/* Strict ISO C hides the POSIX clock, and this header may come too late to ask for it. */
extern int attrib_clock_(int id, long time[2]) __asm__("clock_gettime");
ATTRIB_API int64_t attrib_now_(void) {
    long t[2];
    attrib_clock_(1, t);
    return (int64_t)t[0] * 1000000000 + t[1];
}
#else
ATTRIB_API int64_t attrib_now_(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}
#endif

ATTRIB_API void attrib_instrument_(void) {
    if (attrib_k_.instrumented) return;
    attrib_k_.instrumented = 1;
    ATTRIB_REQUEST_(ATTRIB_INSTRUMENT_);
    ATTRIB_REQUEST_(ATTRIB_TOGGLE_);
}

ATTRIB_API void attrib_calls_(uint64_t n) {
    /* Called through a pointer, the loop cannot be cloned for one case or one n. */
    void (*volatile loop)(void (*)(void *), void *, uint64_t) = attrib_loop_;
    const attrib_case *c = &attrib_k_.current;
    int64_t elapsed = 0;
    uint64_t i, regions = c->reset ? n : n > 0;
    attrib_instrument_();
    ATTRIB_REQUEST_(ATTRIB_ZERO_);
    for (i = 0; i < regions; i++) {
        int64_t before = 0, start;
        if (c->reset) {
            c->reset(attrib_k_.state);
            if (*ATTRIB_MARKS_ || !attrib_k_.marking) before = attrib_now_();
        }
        start = attrib_now_();
        loop(c->call, attrib_k_.state, c->reset ? 1 : n);
        /* With a reset each call pays for one reading of the clock, which is taken off again. */
        elapsed += attrib_now_() - start - (before ? start - before : 0);
    }
    ATTRIB_REQUEST_(ATTRIB_DUMP_);
    attrib_result_json("{\"elapsed\":%lld", (long long)(elapsed > 0 ? elapsed : 0));
    if (c->reset) attrib_result_json(",\"regions\":%llu", (unsigned long long)regions);
    attrib_result_json("}");
}

/* ---- Serving ---- */

ATTRIB_API void attrib_open_catalog_(const char *path) {
    const size_t step = (size_t)1 << 30;
    int fd = open(path, O_RDONLY);
    off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
    const char *at, *end;
    if (size < 0) attrib_die_(path);
    at = (const char *)mmap(NULL, ((size_t)size / step + 1) * step, PROT_READ, MAP_PRIVATE, fd, 0);
    if (at == (const char *)MAP_FAILED) attrib_die_(path);
    close(fd);
    for (end = at + size;; attrib_k_.rows++) {
        memcpy(attrib_take_(&attrib_k_.lines, sizeof at), &at, sizeof at);
        if (at >= end) break;
        at = (const char *)memchr(at, '\n', (size_t)(end - at));
        at = (at ? at : end) + 1;
    }
}

/* Splits row i into fields, and returns the code for it. */
ATTRIB_API const attrib_case *attrib_row_(size_t i, attrib_row *row) {
    const char *line[2], **field;
    const attrib_case *c;
    char *text, *tab;
    int n = 1;
    memcpy(line, attrib_k_.lines.base + i * sizeof *line, sizeof line);
    attrib_k_.row.used = 0;
    text = attrib_copy_(&attrib_k_.row, line[0], (size_t)(line[1] - line[0] - 1));
    for (tab = text; (tab = strchr(tab, '\t')) != NULL; tab++) n++;
    field = (const char **)attrib_alloc_(&attrib_k_.row, (size_t)(n + 6) * sizeof *field);
    field[0] = text;
    field[1] = field[2] = field[3] = field[4] = "";
    for (n = 1; (text = strchr(text, '\t')) != NULL; field[n++] = text) *text++ = 0;
    row->id = field[0];
    row->family = field[1];
    row->op = field[2];
    row->bits = strtol(field[3], NULL, 10);
    row->param = field[4];
    row->operand = field + 5;
    row->operands = n > 5 ? n - 5 : 0;
    for (c = attrib_k_.first; c; c = c->next_) {
        if (!c->id_ && (!c->family_ || !strcmp(c->family_, row->family)) && (!c->op_ || !strcmp(c->op_, row->op))) break;
    }
    return c;
}

ATTRIB_API void attrib_drop_(void) {
    if (attrib_k_.prepared && attrib_k_.current.teardown) attrib_k_.current.teardown(attrib_k_.state);
    attrib_k_.prepared = 0;
}

ATTRIB_API int attrib_prepare_(const char *which) {
    static attrib_row row;
    attrib_case *now = &attrib_k_.current;
    const attrib_case *c = attrib_k_.first, *g;
    char *end;
    size_t i = strtoul(which, &end, 10);
    attrib_drop_();
    if (!strcmp(which, "empty")) {
        memset(now, 0, sizeof *now);
        now->call = attrib_empty_;
        return attrib_k_.prepared = 1;
    }
    if (*end) {
        c = NULL;
    } else if (i < attrib_k_.rows) {
        if ((c = attrib_row_(i, &row)) == NULL) attrib_unsupported();
    } else {
        for (i -= attrib_k_.rows; c && (!c->id_ || i--);) c = c->next_;
        memset(&row, 0, sizeof row);
        row.id = c ? c->id_ : "";
        row.family = row.op = row.param = "";
    }
    if (!c) {
        attrib_fail("no such case");
        return 0;
    }
    *now = *c;
    if ((g = c->group_) != NULL) {
        if (!now->arg) now->arg = g->arg;
        if (!now->setup) now->setup = g->setup;
        if (!now->reset) now->reset = g->reset;
        if (!now->check) now->check = g->check;
        if (!now->teardown) now->teardown = g->teardown;
        for (i = 0; i < 4; i++) {
            if (!now->closure_[i]) now->closure_[i] = g->closure_[i];
        }
    }
    row.arg = now->arg;
    attrib_k_.state = now->setup ? now->setup(&row) : now->arg;
    return attrib_k_.prepared = !attrib_k_.unsupported && !*attrib_k_.error;
}

ATTRIB_API void attrib_list_(void) {
    const attrib_case *c;
    const char *open_case = "{\"id\":";
    size_t i;
    attrib_drop_();
    attrib_result_json("{\"cases\":[");
    for (i = 0; i < attrib_k_.rows; i++, open_case = ",{\"id\":") {
        attrib_row row;
        c = attrib_row_(i, &row);
        attrib_field_(open_case, row.id, c ? "" : ",\"unsupported\":true");
        attrib_result_json(",\"labels\":{%s}}", c && c->labels_ ? c->labels_ : "");
    }
    for (c = attrib_k_.first; c; c = c->next_) {
        if (!c->id_) continue;
        attrib_field_(open_case, c->id_, "");
        open_case = ",{\"id\":";
        if (c->group_) {
            attrib_field_(",\"group\":", c->group_->id_, "");
            if (c->group_->calls) attrib_result_json(",\"calls\":%ld", c->group_->calls);
            if (c->group_->samples) attrib_result_json(",\"samples\":%ld", c->group_->samples);
            if (c->group_->mode) attrib_field_(",\"mode\":", c->group_->mode, "");
        }
        attrib_result_json(",\"labels\":{%s}}", c->labels_ ? c->labels_ : "");
    }
    attrib_result_json("]}");
}

ATTRIB_API void attrib_check_(void) {
    const attrib_case *c = &attrib_k_.current;
    size_t before;
    attrib_result_json("{\"result\":");
    before = attrib_k_.answer.used;
    if (c->reset) c->reset(attrib_k_.state);
    (c->check ? c->check : c->call)(attrib_k_.state);
    attrib_result_json("%s}", attrib_k_.answer.used == before ? "null" : "");
}

/* A child would lose the threads that the program started before serving. */
ATTRIB_API int attrib_can_fork_(void) {
    char status[8192];
    int fd = open("/proc/self/status", O_RDONLY);
    ssize_t n = read(fd, status, sizeof status - 1);
    close(fd);
    status[n > 0 ? n : 0] = 0;
    return strstr(status, "\nThreads:\t1\n") != NULL;
}

/* Code that has run in the parent, Valgrind need not translate in each child. */
ATTRIB_API void attrib_before_forks_(void) {
    static int done;
    attrib_row row;
    void *volatile block;
    size_t i;
    int j;
    if (done) return;
    done = 1;
    /* Rows of other lengths take other paths through the string routines. */
    for (i = 0; i < attrib_k_.rows; i += 1 + attrib_k_.rows / 32) {
        attrib_row_(i, &row);
        for (j = 0; j < row.operands; j++) attrib_keep_value(strlen(row.operand[j]));
    }
    /* A block this large is not kept for reuse. */
    block = malloc(4096);
    free(block);
}

ATTRIB_API void attrib_fork_(void) {
    int status = 0;
    pid_t child;
    attrib_before_forks_();
    if ((child = fork()) < 0) {
        attrib_fail(strerror(errno));
    } else if (child == 0) {
        attrib_k_.forked = 1;
        attrib_result_json("{\"forked\":%ld}", (long)getpid());
    } else {
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
        if (WIFSIGNALED(status)) attrib_result_json("{\"exited\":0,\"signal\":%d}", WTERMSIG(status));
        else attrib_result_json("{\"exited\":%d}", WEXITSTATUS(status));
    }
}

ATTRIB_API void attrib_command_(const char *verb, const char *a, const char *b) {
    if (!strcmp(verb, "calls") && b && *b != '-') {
        if (attrib_prepare_(a)) attrib_calls_(strtoull(b, NULL, 10));
    } else if (!strcmp(verb, "more") && a && *a != '-' && attrib_k_.prepared) {
        attrib_calls_(strtoull(a, NULL, 10));
    } else if (!strcmp(verb, "check") && a) {
        if (attrib_prepare_(a)) attrib_check_();
    } else if (!strcmp(verb, "list")) {
        attrib_list_();
    } else if (!strcmp(verb, "fork")) {
        attrib_fork_();
    } else if (!strcmp(verb, "instrument")) {
        attrib_instrument_();
        attrib_result_json("{}");
    } else if (!strcmp(verb, "version")) {
        attrib_field_("{\"attrib\":1,\"kit\":\"c\",\"compiler\":", __VERSION__, ",\"more\":true" ATTRIB_MARKS_);
#ifdef ATTRIB_LIBRARIES /* a worker may define it, as a string that names what it measures, for a report's header */
        attrib_field_(",\"libraries\":", ATTRIB_LIBRARIES, "");
#endif
        attrib_result_json(",\"fork\":%s}", attrib_can_fork_() ? "true" : "false");
    } else {
        attrib_fail("unknown command");
    }
}

ATTRIB_API void attrib_send_(void) {
    size_t sent = 0;
    if (attrib_k_.unsupported || *attrib_k_.error) {
        attrib_k_.answer.used = 0;
        if (attrib_k_.unsupported) attrib_result_json("{\"unsupported\":true}");
        else attrib_field_("{\"error\":", attrib_k_.error, "}");
    }
    attrib_result_json("\n");
    fflush(stdout);
    while (sent < attrib_k_.answer.used) {
        ssize_t n = write(attrib_k_.out, attrib_k_.answer.base + sent, attrib_k_.answer.used - sent);
        if (n < 0 && errno != EINTR) attrib_die_("write");
        if (n > 0) sent += (size_t)n;
    }
}

/* Reads a byte at a time, since a parent and its child take turns at one input. */
ATTRIB_API int attrib_read_(char *line, size_t size, char *word[3]) {
    size_t n = 0;
    int words = 0;
    char c = 0;
    word[0] = word[1] = word[2] = NULL;
    while (c != '\n' || !words) {
        ssize_t got = read(attrib_k_.in, &c, 1);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) break;
        if (n + 1 >= size) continue;
        line[n] = (unsigned char)c > ' ' ? c : 0;
        if (line[n] && (n == 0 || !line[n - 1]) && words < 3) word[words++] = line + n;
        n++;
    }
    line[n] = 0;
    return words && strcmp(word[0], "quit");
}

/* Answers attrib's commands until it is told to quit. Return its result from main. */
ATTRIB_API int attrib_serve(int argc, char **argv) {
    const char *mark = getenv("ATTRIB_MARK");
    char line[128], *word[3];
    int nothing = open("/dev/null", O_RDONLY);
    attrib_k_.marking = mark && !strcmp(mark, "1");
    /* The measured code gets standard error for its prints, and no input. */
    attrib_k_.in = dup(0);
    attrib_k_.out = dup(1);
    fcntl(attrib_k_.in, F_SETFD, FD_CLOEXEC);
    fcntl(attrib_k_.out, F_SETFD, FD_CLOEXEC);
    dup2(nothing, 0);
    dup2(2, 1);
    close(nothing);
    fflush(NULL);
    attrib_take_(&attrib_k_.answer, 0);
    attrib_take_(&attrib_k_.row, 0);
    if (argc > 1 && *argv[argc - 1] != '-') attrib_open_catalog_(argv[argc - 1]);
    while (attrib_read_(line, sizeof line, word)) {
        attrib_k_.answer.used = 0;
        attrib_k_.unsupported = 0;
        *attrib_k_.error = 0;
#if defined(__cplusplus) && defined(__cpp_exceptions)
        try {
            attrib_command_(word[0], word[1], word[2]);
        } catch (const std::exception &e) {
            attrib_fail(e.what());
        }
#else
        attrib_command_(word[0], word[1], word[2]);
#endif
        attrib_send_();
    }
    if (attrib_k_.forked) _exit(0);
    attrib_drop_();
    return 0;
}

#ifdef __cplusplus
/* The same with lambdas, and a state of any type:
 *
 *     attrib::add("sort", [] { return numbers(); }, [](auto &v) { std::sort(v.begin(), v.end()); })
 *         .reset([](auto &v) { shuffle(v); });
 */
namespace attrib {
namespace {

template <class T> inline void keep(const T &value) { attrib_keep(&value); }

template <class F> void *store_(F f) { return new (attrib_alloc_(&attrib_k_.cases, sizeof f)) F(std::move(f)); }

template <class State> struct handle {
    attrib_case *c;

    template <class F> handle reset(F f) { return bind_<2>(c->reset, f); }
    template <class F> handle check(F f) { return bind_<3>(c->check, f); }
    handle label(const char *key, const char *value) { return {attrib_label(c, key, value)}; }
    /* Adds a variant to a group, and returns the group. */
    template <class F> handle variant(const char *name, F f) {
        handle v{attrib_variant(c, name, nullptr)};
        v.template bind_<1>(v.c->call, f);
        return *this;
    }

    template <int slot, class F> static void run_(void *state) {
        (*static_cast<F *>(attrib_k_.current.closure_[slot]))(*static_cast<State *>(state));
    }
    template <int slot, class F> handle bind_(void (*&target)(void *), F f) {
        c->closure_[slot] = store_(f);
        target = run_<slot, F>;
        return *this;
    }
};

template <class State, class Setup> handle<State> with_setup_(attrib_case *c, Setup setup) {
    c->closure_[0] = store_(setup);
    c->setup = [](const attrib_row *row) -> void * {
        return new State((*static_cast<Setup *>(attrib_k_.current.closure_[0]))(*row));
    };
    c->teardown = [](void *state) { delete static_cast<State *>(state); };
    return {c};
}

/* A case by name: setup() returns the state, and call takes a reference to it. */
template <class Setup, class Call> auto add(const char *id, Setup setup, Call call) {
    auto h = with_setup_<decltype(setup())>(attrib_add(id, nullptr), [setup](const attrib_row &) { return setup(); });
    return h.template bind_<1>(h.c->call, call);
}

/* Catalog rows: setup takes the attrib_row. */
template <class Setup, class Call> auto rows(const char *family, const char *op, Setup setup, Call call) {
    auto h = with_setup_<decltype(setup(attrib_row()))>(attrib_rows(family, op, nullptr), setup);
    return h.template bind_<1>(h.c->call, call);
}

template <class Setup> auto group(const char *name, Setup setup) {
    return with_setup_<decltype(setup())>(attrib_group(name), [setup](const attrib_row &) { return setup(); });
}

} // namespace
} // namespace attrib
#endif

#endif

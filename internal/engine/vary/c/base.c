/* What the blind routines share. They use nothing of libc, since they stand in for parts of it.
 *
 * How a routine does its job is of no interest, and is left out of the count. It reports what it was
 * asked to do by spinning in two functions, which judge/layout finds by name. The weight is about the
 * fewest instructions in which glibc does such a job. The detail tells apart jobs of one weight. */
#include <stddef.h>
#include <stdint.h>

typedef unsigned char byte;

#if defined(__x86_64__)
enum { SYS_OPENAT = 257, SYS_CLOSE = 3, SYS_PREAD = 17, SYS_MMAP = 9, SYS_MADVISE = 28, SYS_YIELD = 24, SYS_EXIT = 231 };
#define SPIN "1: sub $2, %0; jg 1b"

static long attrib_blind_system(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
}
#elif defined(__aarch64__)
enum { SYS_OPENAT = 56, SYS_CLOSE = 57, SYS_PREAD = 67, SYS_MMAP = 222, SYS_MADVISE = 233, SYS_YIELD = 124, SYS_EXIT = 94 };
#define SPIN "1: subs %0, %0, 2; b.gt 1b"

static long attrib_blind_system(long number, long a, long b, long c, long d, long e, long f) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}
#else
#error "only x86-64 and arm64 are supported"
#endif

enum { READ = 1, WRITE = 2, EXECUTE = 4, PRIVATE = 2, FIXED = 0x10, ANONYMOUS = 0x20, NO_RESERVE = 0x4000 };

/* Returns NULL if it fails. */
static byte *attrib_blind_map(uintptr_t at, size_t size, int protection, int flags, int file, size_t offset) {
    long address = attrib_blind_system(SYS_MMAP, at, size, protection, flags | PRIVATE, file, offset);
    return address < 0 ? NULL : (byte *)address;
}

/* Each of these runs for about n instructions. Callgrind would take a jump to the first instruction for a call. */
#define SPINNER(name) \
    __attribute__((noinline, visibility("hidden"))) void name(long n) { __asm__ volatile("nop; " SPIN " /* " #name " */" : "+r"(n) : : "cc"); }
SPINNER(attrib_blind_heap_weight)
SPINNER(attrib_blind_heap_detail)
SPINNER(attrib_blind_strings_weight)
SPINNER(attrib_blind_strings_detail)

static uint64_t variation;

static void attrib_blind_read_variation(char **env) {
    for (; *env; env++) {
        const char *name = "ATTRIB_VARIATION=", *at = *env;
        while (*name && *name == *at) name++, at++;
        for (; !*name && *at; at++) variation = 10 * variation + (*at - '0');
    }
}

static uint64_t attrib_blind_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    uint64_t mixed = (*state ^ *state >> 32) * 0x9e3779b97f4a7c15u;
    return mixed ^ mixed >> 29;
}

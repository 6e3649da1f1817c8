/* String and memory routines that go a byte at a time, so that their cost depends on lengths and
 * contents and never on addresses. Valgrind puts a function named _vgr…ZU_<library>_<name> in the
 * place of the library's own, for calls from inside the library too. */
#include <stddef.h>
#include <wchar.h>

#define IN_LIBC(name) _vgr00000ZU_libcZdsoZa_##name
#define ALSO(name, twin) extern __typeof__(IN_LIBC(twin)) IN_LIBC(name) __attribute__((alias("_vgr00000ZU_libcZdsoZa_" #twin)))
typedef unsigned char byte;

static size_t span(const char *s, size_t most) {
    size_t n = 0;
    while (n < most && s[n]) n++;
    return n;
}

/* Both directions cost the same, since which is needed depends on addresses. */
static void *move(void *to, const void *from, size_t n) {
    size_t backwards = (size_t)((byte *)to > (const byte *)from);
    size_t at = (n - 1) * backwards, step = 1 - 2 * backwards;
    for (; n > 0; n--, at += step) ((byte *)to)[at] = ((const byte *)from)[at];
    return to;
}

static int compare(const char *a, const char *b, size_t most, int fold) {
    for (; most > 0; a++, b++, most--) {
        int x = (byte)*a, y = (byte)*b;
        if (fold && x >= 'A' && x <= 'Z') x += 'a' - 'A';
        if (fold && y >= 'A' && y <= 'Z') y += 'a' - 'A';
        if (x != y || !x) return x - y;
    }
    return 0;
}

static const char *find(const char *s, int c) {
    while (*s && *s != (char)c) s++;
    return s;
}

static size_t run(const char *s, const char *set, int inside) {
    size_t n = 0;
    while (s[n] && (*find(set, s[n]) != 0) == inside) n++;
    return n;
}

static char *pad(char *to, const char *from, size_t size) {
    size_t n = span(from, size), i;
    move(to, from, n);
    for (i = n; i < size; i++) to[i] = 0;
    return to + n;
}

size_t IN_LIBC(strlen)(const char *s) { return span(s, -1); }
size_t IN_LIBC(strnlen)(const char *s, size_t most) { return span(s, most); }
int IN_LIBC(strcmp)(const char *a, const char *b) { return compare(a, b, -1, 0); }
int IN_LIBC(strncmp)(const char *a, const char *b, size_t n) { return compare(a, b, n, 0); }
int IN_LIBC(strcasecmp)(const char *a, const char *b) { return compare(a, b, -1, 1); }
int IN_LIBC(strncasecmp)(const char *a, const char *b, size_t n) { return compare(a, b, n, 1); }
const char *IN_LIBC(strchrnul)(const char *s, int c) { return find(s, c); }
const char *IN_LIBC(strchr)(const char *s, int c) { return *(s = find(s, c)) == (char)c ? s : NULL; }
size_t IN_LIBC(strspn)(const char *s, const char *set) { return run(s, set, 1); }
size_t IN_LIBC(strcspn)(const char *s, const char *set) { return run(s, set, 0); }
const char *IN_LIBC(strpbrk)(const char *s, const char *set) { return *(s += run(s, set, 0)) ? s : NULL; }
char *IN_LIBC(strcpy)(char *to, const char *from) { return move(to, from, span(from, -1) + 1); }
char *IN_LIBC(stpcpy)(char *to, const char *from) { return pad(to, from, span(from, -1) + 1); }
char *IN_LIBC(stpncpy)(char *to, const char *from, size_t n) { return pad(to, from, n); }
char *IN_LIBC(strncpy)(char *to, const char *from, size_t n) { return pad(to, from, n), to; }
char *IN_LIBC(strcat)(char *to, const char *from) { return move(to + span(to, -1), from, span(from, -1) + 1), to; }
void *IN_LIBC(memmove)(void *to, const void *from, size_t n) { return move(to, from, n); }
void *IN_LIBC(mempcpy)(void *to, const void *from, size_t n) { return (byte *)move(to, from, n) + n; }
ALSO(memcpy, memmove);

char *IN_LIBC(strncat)(char *to, const char *from, size_t most) {
    *pad(to + span(to, -1), from, span(from, most)) = 0;
    return to;
}

const char *IN_LIBC(strrchr)(const char *s, int c) {
    const char *last = NULL;
    do {
        if (*s == (char)c) last = s;
    } while (*s++);
    return last;
}

const char *IN_LIBC(strstr)(const char *s, const char *part) {
    size_t n = span(part, -1);
    do {
        if (!compare(s, part, n, 0)) return s;
    } while (*s++);
    return NULL;
}

void *IN_LIBC(memset)(void *to, int c, size_t n) {
    while (n > 0) ((byte *)to)[--n] = (byte)c;
    return to;
}

int IN_LIBC(memcmp)(const byte *a, const byte *b, size_t n) {
    for (; n > 0; a++, b++, n--) {
        if (*a != *b) return *a - *b;
    }
    return 0;
}
ALSO(__memcmpeq, memcmp);

const byte *IN_LIBC(memchr)(const byte *s, int c, size_t n) {
    for (; n > 0; s++, n--) {
        if (*s == (byte)c) return s;
    }
    return NULL;
}

const byte *IN_LIBC(rawmemchr)(const byte *s, int c) {
    while (*s != (byte)c) s++;
    return s;
}

const byte *IN_LIBC(memrchr)(const byte *s, int c, size_t n) {
    while (n > 0) {
        if (s[--n] == (byte)c) return s + n;
    }
    return NULL;
}

size_t IN_LIBC(wcslen)(const wchar_t *s) {
    size_t n = 0;
    while (s[n]) n++;
    return n;
}

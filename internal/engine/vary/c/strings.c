/* String and memory routines that report lengths, and never look at addresses. */

typedef struct __attribute__((may_alias)) { byte bytes[32]; } block;

/* A vector routine gets through so many bytes for each instruction. */
static size_t attrib_blind_passed(size_t bytes) {
    const size_t bytes_per_instruction = 12;
    attrib_blind_strings_weight(8 + bytes / bytes_per_instruction);
    attrib_blind_strings_detail(2 + 2 * (bytes % 29));
    return bytes;
}

static void attrib_blind_copy(byte *to, const byte *from, size_t n) {
    if ((uintptr_t)to - (uintptr_t)from < n) {
        while (n-- > 0) to[n] = from[n];
        return;
    }
    for (; n >= sizeof(block); n -= sizeof(block), to += sizeof(block), from += sizeof(block)) {
        block held = *(const block *)from;
        *(block *)to = held;
    }
    while (n-- > 0) *to++ = *from++;
}

static void attrib_blind_fill(byte *to, int c, size_t n) {
    size_t done = 0;
    for (; done < n && done < sizeof(block); done++) to[done] = (byte)c;
    for (; done + sizeof(block) <= n; done += sizeof(block)) *(block *)(to + done) = *(block *)to;
    for (; done < n; done++) to[done] = (byte)c;
}

static size_t attrib_blind_strnlen(const char *s, size_t most) {
    size_t n = 0;
    while (n < most && s[n]) n++;
    return attrib_blind_passed(n);
}

static size_t attrib_blind_strlen(const char *s) { return attrib_blind_strnlen(s, SIZE_MAX); }

static void *attrib_blind_memmove(void *to, const void *from, size_t n) {
    attrib_blind_copy(to, from, attrib_blind_passed(n));
    return to;
}

static void *attrib_blind_mempcpy(void *to, const void *from, size_t n) { return (byte *)attrib_blind_memmove(to, from, n) + n; }

static void *attrib_blind_memset(void *to, int c, size_t n) {
    attrib_blind_fill(to, c, attrib_blind_passed(n));
    return to;
}

static int attrib_blind_memcmp(const byte *a, const byte *b, size_t n) {
    size_t same = 0;
    while (same < n && a[same] == b[same]) same++;
    return attrib_blind_passed(same) == n ? 0 : a[same] - b[same];
}

static int attrib_blind_compare(const byte *a, const byte *b, size_t most, int fold) {
    int difference = 0;
    size_t n = 0;
    for (; n < most; n++) {
        int x = a[n], y = b[n];
        if (fold && x >= 'A' && x <= 'Z') x += 'a' - 'A';
        if (fold && y >= 'A' && y <= 'Z') y += 'a' - 'A';
        difference = x - y;
        if (difference || !x) break;
    }
    /* Folding is more work, and a bound is a little more. */
    attrib_blind_strings_weight(2 + 10 * fold + 2 * (most != SIZE_MAX));
    attrib_blind_passed(n);
    return difference;
}

static int attrib_blind_strcmp(const byte *a, const byte *b) { return attrib_blind_compare(a, b, SIZE_MAX, 0); }
static int attrib_blind_strncmp(const byte *a, const byte *b, size_t n) { return attrib_blind_compare(a, b, n, 0); }
static int attrib_blind_strcasecmp(const byte *a, const byte *b) { return attrib_blind_compare(a, b, SIZE_MAX, 1); }
static int attrib_blind_strncasecmp(const byte *a, const byte *b, size_t n) { return attrib_blind_compare(a, b, n, 1); }

static const char *attrib_blind_find(const char *s, int c) {
    while (*s && *s != (char)c) s++;
    return s;
}

static const char *attrib_blind_strchrnul(const char *s, int c) { return s + attrib_blind_passed(attrib_blind_find(s, c) - s); }

static const char *attrib_blind_strchr(const char *s, int c) {
    const char *end = attrib_blind_strchrnul(s, c);
    return *end == (char)c ? end : NULL;
}

static const char *attrib_blind_strrchr(const char *s, int c) {
    attrib_blind_strings_weight(6);
    for (size_t n = attrib_blind_strlen(s) + 1; n-- > 0;) {
        if (s[n] == (char)c) return s + n;
    }
    return NULL;
}

static size_t attrib_blind_run(const char *s, const char *set, int inside) {
    size_t n = 0;
    while (s[n] && (*attrib_blind_find(set, s[n]) != 0) == inside) n++;
    attrib_blind_strlen(set);
    return attrib_blind_passed(n);
}

static size_t attrib_blind_strspn(const char *s, const char *set) { return attrib_blind_run(s, set, 1); }
static size_t attrib_blind_strcspn(const char *s, const char *set) { return attrib_blind_run(s, set, 0); }

static const char *attrib_blind_strpbrk(const char *s, const char *set) {
    const char *end = s + attrib_blind_run(s, set, 0);
    return *end ? end : NULL;
}

/* The real one stops wherever the first two bytes match, so those places are its work too. */
static const char *attrib_blind_strstr(const char *s, const char *part) {
    for (const char *at = s;; at++) {
        size_t same = 0;
        while (part[same] && part[same] == at[same]) same++;
        if (same >= 2) attrib_blind_strings_weight(6 * same);
        if (!part[same] || !*at) {
            attrib_blind_passed(3 * (at - s));
            return part[same] ? NULL : at;
        }
    }
}

static char *attrib_blind_stpncpy(char *to, const char *from, size_t size) {
    size_t n = attrib_blind_strnlen(from, size);
    attrib_blind_memmove(to, from, n);
    attrib_blind_memset(to + n, 0, size - n);
    return to + n;
}

static char *attrib_blind_strncpy(char *to, const char *from, size_t size) {
    attrib_blind_stpncpy(to, from, size);
    return to;
}

static char *attrib_blind_strcpy(char *to, const char *from) { return attrib_blind_memmove(to, from, attrib_blind_strlen(from) + 1); }
static char *attrib_blind_stpcpy(char *to, const char *from) { return (char *)attrib_blind_mempcpy(to, from, attrib_blind_strlen(from) + 1) - 1; }

static char *attrib_blind_strncat(char *to, const char *from, size_t most) {
    *(char *)attrib_blind_mempcpy(to + attrib_blind_strlen(to), from, attrib_blind_strnlen(from, most)) = 0;
    return to;
}

static char *attrib_blind_strcat(char *to, const char *from) { return attrib_blind_strncat(to, from, SIZE_MAX); }

static const byte *attrib_blind_memchr(const byte *s, int c, size_t most) {
    size_t n = 0;
    while (n < most && s[n] != (byte)c) n++;
    return attrib_blind_passed(n) < most ? s + n : NULL;
}

static const byte *attrib_blind_rawmemchr(const byte *s, int c) { return attrib_blind_memchr(s, c, SIZE_MAX); }

static const byte *attrib_blind_memrchr(const byte *s, int c, size_t size) {
    size_t left = size;
    while (left > 0 && s[left - 1] != (byte)c) left--;
    attrib_blind_passed(size - left);
    return left ? s + left - 1 : NULL;
}

static size_t attrib_blind_wcsnlen(const wchar_t *s, size_t most) {
    size_t n = 0;
    while (n < most && s[n]) n++;
    attrib_blind_passed(n * sizeof *s);
    return n;
}

static size_t attrib_blind_wcslen(const wchar_t *s) { return attrib_blind_wcsnlen(s, SIZE_MAX); }

static const wchar_t *attrib_blind_wmemchr(const wchar_t *s, wchar_t c, size_t most) {
    size_t n = 0;
    while (n < most && s[n] != c) n++;
    attrib_blind_passed(n * sizeof *s);
    return n < most ? s + n : NULL;
}

static int attrib_blind_wide_compare(const wchar_t *a, const wchar_t *b, size_t most, int stop_at_zero) {
    size_t n = 0;
    while (n < most && a[n] == b[n] && (a[n] || !stop_at_zero)) n++;
    attrib_blind_passed(n * sizeof *a);
    return n == most ? 0 : (a[n] > b[n]) - (a[n] < b[n]);
}

static int attrib_blind_wmemcmp(const wchar_t *a, const wchar_t *b, size_t n) { return attrib_blind_wide_compare(a, b, n, 0); }
static int attrib_blind_wcscmp(const wchar_t *a, const wchar_t *b) { return attrib_blind_wide_compare(a, b, SIZE_MAX, 1); }

/* A static worker loads no library. So Valgrind starts this program, which holds the blind routines,
 * maps the worker that its first argument names, and jumps to it as the kernel would. */
#include <elf.h>

/* Valgrind reads the symbols of a file only once it has mapped some writable data from it. */
__attribute__((used)) static int attrib_blind_data = 1;

static void attrib_blind_require(int condition) {
    if (!condition) attrib_blind_system(SYS_EXIT, 127, 0, 0, 0, 0, 0);
}

static void attrib_blind_load_segment(const Elf64_Phdr *s, uintptr_t base, int file, size_t page) {
    int protection = (s->p_flags & PF_R ? READ : 0) | (s->p_flags & PF_W ? WRITE : 0) | (s->p_flags & PF_X ? EXECUTE : 0);
    uintptr_t start = base + s->p_vaddr, slack = start % page, filled = start + s->p_filesz, end = start + s->p_memsz;
    uintptr_t mapped = (filled + page - 1) / page * page;
    attrib_blind_require(attrib_blind_map(start - slack, mapped - start + slack, protection, FIXED, file, s->p_offset - slack) != NULL);
    if (end > filled) attrib_blind_fill((byte *)filled, 0, mapped - filled);
    if (end > mapped) attrib_blind_require(attrib_blind_map(mapped, end - mapped, protection, FIXED | ANONYMOUS, -1, 0) != NULL);
}

static uintptr_t *attrib_blind_auxiliary(char **env, uintptr_t key) {
    while (*env) env++;
    uintptr_t *entry = (uintptr_t *)(env + 1);
    for (; entry[0] != key; entry += 2) attrib_blind_require(entry[0] != AT_NULL);
    return entry + 1;
}

/* The stack holds argc, the arguments, the environment and the kernel's auxiliary entries. It returns the worker's entry point. */
__attribute__((used)) static uintptr_t attrib_blind_load(uintptr_t *stack) {
    const int working_folder = -100;
    char **argv = (char **)stack + 1, **env = argv + stack[0] + 1;
    size_t page = *attrib_blind_auxiliary(env, AT_PAGESZ);
    attrib_blind_read_variation(env);

    static Elf64_Ehdr elf;
    static Elf64_Phdr segments[64];
    int file = attrib_blind_system(SYS_OPENAT, working_folder, (long)argv[1], 0, 0, 0, 0);
    attrib_blind_require(attrib_blind_system(SYS_PREAD, file, (long)&elf, sizeof elf, 0, 0, 0) == sizeof elf && elf.e_phnum <= 64);
    attrib_blind_require(attrib_blind_system(SYS_PREAD, file, (long)segments, sizeof segments, elf.e_phoff, 0, 0) > 0);
    uintptr_t base = elf.e_type == ET_DYN ? ((uintptr_t)1 << 32) + variation * 0x155 * 0x10000 : 0;
    for (const Elf64_Phdr *s = segments; s < segments + elf.e_phnum; s++) {
        if (s->p_type != PT_LOAD) continue;
        attrib_blind_load_segment(s, base, file, page);
        if (s->p_offset == 0) *attrib_blind_auxiliary(env, AT_PHDR) = base + s->p_vaddr + elf.e_phoff;
    }
    attrib_blind_system(SYS_CLOSE, file, 0, 0, 0, 0, 0);
    *attrib_blind_auxiliary(env, AT_PHNUM) = elf.e_phnum;
    *attrib_blind_auxiliary(env, AT_ENTRY) = base + elf.e_entry;

    /* Everything moves down over the first argument, so that the stack stays aligned. */
    uintptr_t *end = attrib_blind_auxiliary(env, AT_NULL) + 1;
    for (uintptr_t *word = stack + 1; word + 1 < end; word++) word[0] = word[1];
    stack[0]--;
    return base + elf.e_entry;
}

#if defined(__x86_64__)
__asm__(".text\n.globl _start\n_start: mov %rsp, %rdi\ncall attrib_blind_load\nxor %edx, %edx\njmp *%rax");
#else
__asm__(".text\n.globl _start\n_start: mov x0, sp\nbl attrib_blind_load\nmov x16, x0\nmov x0, 0\nbr x16");
#endif

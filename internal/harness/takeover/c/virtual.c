/* Puts a hook in the place of C++ virtual functions. A framework calls each benchmark
 * through one, so it is there whatever was inlined, and no code need be rewritten. */

enum { MOST_FUNCTIONS = 1 << 16 };

static struct {
    int (*matches)(const char *symbol);
    void *hook;
    void *functions[MOST_FUNCTIONS];
    int function_count;
    struct { void **slot, *function; } replaced[MOST_FUNCTIONS];
    int replaced_count;
} virtuals;

typedef void symbol_visitor(const char *name, const ElfW(Sym) *symbol, char *address);

static void visit_table(const char *file, const ElfW(Shdr) *sections, const ElfW(Shdr) *table, char *base, symbol_visitor *visit) {
    const char *names = file + sections[table->sh_link].sh_offset;
    const ElfW(Sym) *symbols = (const void *)(file + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF) visit(names + symbols[i].st_name, &symbols[i], base + symbols[i].st_value);
    }
}

/* visit_object reads a loaded object's symbols from its file, which has the local ones too. */
static int visit_object(struct dl_phdr_info *object, size_t size, void *visit) {
    (void)size;
    struct stat info;
    int fd = open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", O_RDONLY);
    if (fd < 0) return 0;
    const char *file = fstat(fd, &info) == 0 ? mmap(NULL, info.st_size, PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
    close(fd);
    if (file == MAP_FAILED) return 0;
    const ElfW(Ehdr) *header = (const void *)file;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff), *table = NULL;
    for (int i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table)) table = &sections[i];
    }
    if (table) visit_table(file, sections, table, (char *)object->dlpi_addr, (symbol_visitor *)visit);
    munmap((void *)file, info.st_size);
    return 0;
}

static void note_function(const char *name, const ElfW(Sym) *symbol, char *address) {
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && virtuals.function_count < MOST_FUNCTIONS && virtuals.matches(name)) {
        virtuals.functions[virtuals.function_count++] = address;
    }
}

static int compare_pointers(const void *a, const void *b) {
    uintptr_t x = *(const uintptr_t *)a, y = *(const uintptr_t *)b;
    return (x > y) - (x < y);
}

static void replace_in_vtable(const char *name, const ElfW(Sym) *symbol, char *address) {
    if (strncmp(name, "_ZTV", 4) != 0) return;
    uintptr_t page = (uintptr_t)getpagesize();
    for (void **slot = (void **)address; (char *)(slot + 1) <= address + symbol->st_size; slot++) {
        if (!bsearch(slot, virtuals.functions, virtuals.function_count, sizeof *slot, compare_pointers)) continue;
        /* Some linkers put constants and code in one page, so it must stay executable if it may. */
        void *start = (void *)((uintptr_t)slot / page * page);
        int locked = mprotect(start, page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0 && mprotect(start, page, PROT_READ | PROT_WRITE) != 0;
        if (locked || virtuals.replaced_count == MOST_FUNCTIONS) continue;
        virtuals.replaced[virtuals.replaced_count].slot = slot;
        virtuals.replaced[virtuals.replaced_count++].function = *slot;
        *slot = virtuals.hook;
    }
}

/* hook_virtuals has hook called in place of each virtual function whose symbol matches. */
static void hook_virtuals(int (*matches)(const char *symbol), void *hook) {
    virtuals.matches = matches;
    virtuals.hook = hook;
    dl_iterate_phdr(visit_object, (void *)note_function);
    /* This is an insertion sort, since qsort would use the heap. */
    for (int i = 1; i < virtuals.function_count; i++) {
        void *function = virtuals.functions[i];
        int at = i;
        for (; at > 0 && compare_pointers(&virtuals.functions[at - 1], &function) > 0; at--) virtuals.functions[at] = virtuals.functions[at - 1];
        virtuals.functions[at] = function;
    }
    dl_iterate_phdr(visit_object, (void *)replace_in_vtable);
}

/* original_of returns the function that the hook stands for in an object: the first that was replaced in its vtable. */
static void *original_of(void *object) {
    void **slot = *(void ***)object;
    while (*slot != virtuals.hook) slot++;
    for (int i = 0;; i++) {
        if (virtuals.replaced[i].slot == slot) return virtuals.replaced[i].function;
    }
}

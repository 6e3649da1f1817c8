/* Tells who reads the clock, for a framework that has no function that survives inlining. */
#include <unwind.h>

enum { FRAMES = 10, SITES = 1024 };
struct site {
    uintptr_t returns[FRAMES];
    int count;
    int reader;
};

static struct {
    struct site all[SITES];
    long count;
} *sites;

static uintptr_t program_base, program_end;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *data) {
    struct site *site = data;
    uintptr_t address = _Unwind_GetIP(context);
    if (address > program_base && address < program_end) site->returns[site->count++] = address - program_base;
    return site->count == FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* who_reads asks attrib about each new stack, since only the line tables show inlined callers.
 * It returns what the framework's Identify says, or 0 for a stack outside the program. */
static int who_reads(void) {
    struct site site = {{0}, 0, 0};
    char text[FRAMES * 21 + 1] = "";
    _Unwind_Backtrace(note_frame, &site);
    for (long i = 0; i < sites->count && i < SITES; i++) {
        if (memcmp(sites->all[i].returns, site.returns, sizeof site.returns) == 0) return sites->all[i].reader;
    }
    for (int i = 0; i < site.count; i++) sprintf(text + strlen(text), ",%lu", (unsigned long)site.returns[i]);
    if (site.count == 0) return 0;
    say("{\"elapsed\":0,\"stack\":[%s]}", text + 1);
    hear(text, sizeof text);
    site.reader = atoi(text);
    sites->all[sites->count++ % SITES] = site;
    return site.reader;
}

/* The first object is the program. */
static int note_program(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    (void)data;
    program_base = object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) program_end = program_base + segment->p_vaddr + segment->p_memsz;
    }
    return 1;
}

static void watch_readers(void) {
    sites = shared_memory(sizeof *sites);
    dl_iterate_phdr(note_program, NULL);
}

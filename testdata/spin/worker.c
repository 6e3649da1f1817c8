#include "attrib.h"

/* A call is 203 instructions and its return, and the kit's loop takes 4 more. */
static void spin(void *unused) {
    (void)unused;
    __asm__ volatile("nop; nop; mov $100, %%ecx; 1: dec %%ecx; jnz 1b" : : : "ecx", "cc");
}

int main(int argc, char **argv) {
    attrib_add("spin", spin);
    return attrib_serve(argc, argv);
}

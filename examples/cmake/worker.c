#include "attrib.h"

unsigned checksum(const unsigned char *data, size_t size);

static unsigned char data[1000];

static void call(void *state) { attrib_keep_value(checksum(state, sizeof data)); }

int main(int argc, char **argv) {
    attrib_add("checksum.1000", call)->arg = data;
    return attrib_serve(argc, argv);
}

#include "attrib.h"
#include "work.h"
static void *touch_once(void *arg) { touch(PAGES); return 0; }
static void fresh_thread(void *state) {
    pthread_t t;
    pthread_create(&t, 0, touch_once, 0);
    pthread_join(t, 0);
}
static void *setup(const attrib_row *row) { touch(500); prepare(10000000); return 0; }
static void reset(void *state) { prepare(40000); }
int main(int argc, char **argv) {
    start_second();
    attrib_add("pages.old", pages)->setup = setup;
    attrib_add("pages.new", fresh_thread);
    attrib_add("split", split)->setup = setup;
    attrib_add("reset", split)->reset = reset;
    return attrib_serve(argc, argv);
}

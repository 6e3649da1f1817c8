#include "attrib.h"
/* The library takes the state, a pointer, for its number of turns. */
void add(void *), copy(void *);
int main(int argc, char **argv) {
    attrib_add("alone", add)->arg = (void *)100;
    attrib_case *group = attrib_group("find");
    group->arg = (void *)500;
    attrib_variant(group, "add", add);
    attrib_variant(group, "copy", copy);
    return attrib_serve(argc, argv);
}

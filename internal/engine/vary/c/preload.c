/* The start of the blind routines in a worker that is linked dynamically. */

__attribute__((constructor)) static void attrib_blind_start(int argc, char **argv, char **env) {
    (void)argc, (void)argv;
    attrib_blind_read_variation(env);
    /* Other libraries may have allocated already. */
    if (heap) heap->started = 0;
}

/* divan takes the size and the number of its samples from the command line, so each run
 * has a host of its own. A sample lies between two readings of the clock, by one function. */

enum reader { OTHER, SAMPLER, CALIBRATION };

/* This option of a run is its number of samples. With none, the program is left alone. */
#define SAMPLES (shared->option[0])

static long samples_made;
static int in_sample;

static void start_sample(void) {
    if (shared->done) leave_done();
    if (samples_made == 0) {
        instrument();
        request(ZERO);
    }
    in_sample = 1;
    shared->stretches++;
}

static void end_sample(void) {
    in_sample = 0;
    if (++samples_made < SAMPLES) return;
    request(DUMP);
    shared->done = 1;
    /* divan drops a sample's results after it. Where allocations are watched it must get that far, or they would look like leaks. */
    if (!attrib_timed) leave_done();
}

/* divan calibrates until its clock has shown the same step many times, so that clock takes equal steps. */
static int read_clock(clockid_t id, struct timespec *t, void *caller) {
    static long microseconds;
    (void)caller;
    if (SAMPLES == 0 || id != CLOCK_MONOTONIC || !on_main_thread()) return real_clock(id, t);
    if (timing) pause_timing();
    enum reader reader = (enum reader)who_reads();
    if (reader == SAMPLER && in_sample) {
        end_sample();
    } else if (reader == SAMPLER) {
        start_sample();
    } else if (in_sample) {
        shared->readings++;
    }
    microseconds++;
    *t = (struct timespec){1 + microseconds / 1000000, microseconds % 1000000 * 1000};
    if (in_sample) resume_timing();
    return reader == OTHER ? real_clock(id, t) : 0;
}

static void take_over(void) { watch_readers(); }

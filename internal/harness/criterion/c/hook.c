/* criterion has no function that survives inlining, so it is steered by its clock.
 *
 * Under --profile-time it warms up with 1, 2, 4… iterations until a second has passed,
 * and then makes one run of as many as fill the rest of the time. At the end of the
 * first run the host stops. For each command it forks a child, whose clock then
 * shows just the time that makes the last run as long as it should be. */
#include <dirent.h>

/* This option of a run says how many benchmarks that match the filter come before the wanted one. */
#define WANTED (shared->option[0])

/* This is --profile-time in seconds. It is so long that even a billion iterations take over a second each. */
#define PROFILE_TIME 1e10

/* Who reads the clock. Each run lies between a start and an end by criterion, and each timed
 * stretch between two more: criterion's again, or those of the closure of iter_custom. */
enum reader { OTHER, START, END, CUSTOM_START, CUSTOM_END };

static enum { TRIAL, WARM_UP, MEASURED } phase;
static int in_run, in_stretch;
static long trial_stretches, trial_faults;
static int64_t trial_start;

/* steer returns the time after which a warm-up of so many iterations leads to a run of n. */
static double steer(long iterations) {
    phase = MEASURED;
    return PROFILE_TIME * iterations / (shared->n + iterations + 0.5);
}

static int has_threads(void) {
    int entries = 0;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) return 1;
    while (readdir(tasks)) entries++;
    closedir(tasks);
    return entries > 3;
}

/* after_trial returns, in each process that is to make a run, the time that the trial is said to have taken. */
static double after_trial(void) {
    if (shared->seen++ < WANTED) return PROFILE_TIME + 1;
    shared->whole = trial_stretches == 0 || trial_faults > 0;
    /* Threads do not survive a fork, so such a program starts again for each run. */
    if (has_threads()) return steer(1);
    /* A child's first write to each page is slow, which matters unless the iteration is slower still. */
    int warm_up = !counting && now() - trial_start < 100000000;
    for (pid_t child; (child = must_fork()) != 0; next_run()) {
        int status = wait_for(child);
        if (shared->done) {
            answer_run();
            continue;
        }
        if (shared->owed) answer_exit(status);
        _exit(0);
    }
    if (!warm_up) return steer(1);
    phase = WARM_UP;
    return 0;
}

static void start_run(void) {
    in_run = 1;
    in_stretch = 0;
    if (phase == TRIAL) {
        trial_stretches = trial_faults = 0;
        trial_start = now();
        if (shared->seen == WANTED) instrument();
    }
    if (phase == MEASURED) request(ZERO);
}

static double end_run(void) {
    in_run = 0;
    if (phase == TRIAL) {
        trial_faults += in_stretch;
        return after_trial();
    }
    if (phase == WARM_UP) return steer(1 + 2);
    if (!shared->whole && (in_stretch || shared->stretches == 0)) give_up("timer");
    request(DUMP);
    leave_done();
    return 0;
}

static void cross_edge(int starts) {
    if (starts == in_stretch && phase == TRIAL) trial_faults++;
    if (starts == in_stretch && phase == MEASURED && !shared->whole) give_up("timer");
    in_stretch = starts;
    trial_stretches += starts;
    if (phase == MEASURED) shared->stretches += starts;
}

static int read_clock(clockid_t id, struct timespec *t, void *caller) {
    static int custom; /* The open stretch is that of iter_custom's closure. */
    (void)caller;
    if (id != CLOCK_MONOTONIC || !on_main_thread()) return real_clock(id, t);
    int was_timing = timing;
    if (timing) pause_timing();
    enum reader reader = (enum reader)who_reads();
    double seconds = 0;
    if (reader == START && !in_run) {
        start_run();
    } else if (reader == END && (!in_stretch || custom)) {
        seconds = end_run();
    } else if (reader != OTHER) {
        custom = reader == CUSTOM_START;
        cross_edge(reader == START || reader == CUSTOM_START);
    } else if (was_timing) {
        shared->readings++;
    }
    *t = (struct timespec){1 + (time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9)};
    if (reader == CUSTOM_START || reader == CUSTOM_END) real_clock(id, t);
    if (phase == MEASURED && in_run && (in_stretch || shared->whole)) resume_timing();
    return reader == OTHER ? real_clock(id, t) : 0;
}

static void take_over(void) { watch_readers(); }

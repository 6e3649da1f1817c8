// Package perfctr counts what a running process does on the real processor,
// with Linux's perf events. It counts user mode only, which an ordinary user
// may do for their own processes at perf_event_paranoid 2.
//
// [CoresLike] finds the type of core that a CPU belongs to, which matters on a
// hybrid processor. [Cores.Check] says why one of [Events] cannot be counted
// there, and [Cores.Passes] divides events into sets that fit on the processor's
// counters together. [Cores.Open] attaches one such set to a process, with all
// its threads and children, and [Counters.Count] counts while a function runs.
//
// Counts are never scaled or guessed. If the kernel took the counters away for
// any part of the time, Count returns [ErrNotCounted].
//
// On other systems every event is [ErrUnavailable].
package perfctr

package perfctr

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/testenv"
)

func needEvents(t *testing.T) {
	if err := (Cores{}).Check("task-clock"); err != nil && !testenv.InCI() {
		t.Skip(err)
	}
}

// The numbers are those of perf_event_open(2).
func TestAttributes(t *testing.T) {
	want := map[string][2]uint64{
		"cycles": {0, 0}, "instructions": {0, 1}, "cache-references": {0, 2}, "cache-misses": {0, 3}, "branches": {0, 4},
		"branch-misses": {0, 5}, "L1-dcache-load-misses": {3, 0x10000}, "task-clock": {1, 1}, "page-faults": {1, 2},
	}
	for _, event := range Events() {
		kind, config := want[event][0], want[event][1]
		if attr := (Cores{}).attr(event); uint64(attr.Type) != kind || attr.Config != config || attr.Bits&unix.PerfBitExcludeKernel == 0 {
			t.Errorf("%s: %+v", event, attr)
		}
		if kind != unix.PERF_TYPE_SOFTWARE {
			config += 0xa_0000_0000
		}
		if attr := (Cores{pmu: 10}).attr(event); attr.Config != config {
			t.Errorf("%s on a hybrid processor: config %#x; want %#x", event, attr.Config, config)
		}
	}
}

func TestKernelThatCannotBeToldThePMU(t *testing.T) {
	for _, test := range []struct {
		cores   Cores
		refusal error // of any event that names its PMU
		want    []uint64
	}{
		{Cores{pmu: 10}, nil, []uint64{0xa_0000_0001}},
		{Cores{pmu: 10}, unix.ENOENT, []uint64{0xa_0000_0001, 1}},
		{Cores{pmu: 10}, unix.EACCES, []uint64{0xa_0000_0001}},
		{Cores{}, unix.ENOENT, []uint64{1}},
	} {
		var tried []uint64
		_, err := test.cores.openEvent("instructions", func(attr unix.PerfEventAttr) (int, error) {
			tried = append(tried, attr.Config)
			if attr.Config>>32 != 0 {
				return -1, test.refusal
			}
			return 3, nil
		})
		if !slices.Equal(tried, test.want) || (err != nil) != errors.Is(test.refusal, unix.EACCES) {
			t.Errorf("%+v: tried %#x, and got %v", test, tried, err)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for errno, want := range map[unix.Errno]error{
		unix.ENOENT: ErrUnavailable, unix.EINVAL: ErrUnavailable, unix.ENOSYS: ErrUnavailable,
		unix.EACCES: fs.ErrPermission, unix.EPERM: fs.ErrPermission, unix.EMFILE: unix.EMFILE,
	} {
		if err := openError("cycles", true, errno); !errors.Is(err, want) {
			t.Errorf("%v: %v", errno, err)
		}
	}
	if err := openError("cycles", false, unix.EINVAL); errors.Is(err, ErrUnavailable) {
		t.Errorf("a full group: %v", err)
	}
	if _, err := (Cores{}).Open(os.Getpid(), []string{"Ir"}); err == nil || !strings.Contains(err.Error(), "page-faults") {
		t.Errorf("an unknown event: %v", err)
	}
}

func touch(pages int) error {
	memory, err := unix.Mmap(-1, 0, pages*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return err
	}
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 1
	}
	return unix.Munmap(memory)
}

func TestOnlyWhatHappensDuringCountIsCounted(t *testing.T) {
	needEvents(t)
	counters, err := Cores{}.Open(os.Getpid(), []string{"task-clock", "page-faults"})
	if err != nil {
		t.Fatal(err)
	}
	defer counters.Close()
	for range 2 {
		if err := touch(3000); err != nil {
			t.Fatal(err)
		}
		// Go's runtime has a few faults of its own.
		counts, err := counters.Count(func() error { return touch(3000) })
		if faults := counts["page-faults"]; err != nil || faults < 3000 || faults > 4000 || counts["task-clock"] == 0 {
			t.Errorf("3000 fresh pages: %v, %v", counts, err)
		}
	}
	counters.Close()
	if _, err := counters.Count(func() error { return nil }); err == nil {
		t.Error("closed counters count")
	}
}

// A counter that is tied to one CPU while its thread runs on another is enabled
// but not running, as a displaced one is, or one for another type of core.
func TestCounterThatDidNotRunIsNotZero(t *testing.T) {
	needEvents(t)
	cpus := proc.AllowedCPUs()
	if len(cpus) < 2 {
		t.Skip("it takes two CPUs")
	}
	runtime.LockOSThread()
	var set unix.CPUSet
	set.Set(cpus[0])
	if err := unix.SchedSetaffinity(0, &set); err != nil {
		t.Fatal(err)
	}
	attr := Cores{}.attr("page-faults")
	attr.Bits |= unix.PerfBitDisabled
	fd, err := unix.PerfEventOpen(&attr, 0, cpus[1], -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	counters := Counters{[]string{"page-faults"}, []group{{fd}}}
	defer counters.Close()
	if counts, err := counters.Count(func() error { return touch(10) }); !errors.Is(err, ErrNotCounted) {
		t.Errorf("got %v, %v", counts, err)
	}
}

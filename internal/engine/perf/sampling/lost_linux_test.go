package sampling

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/perfctr"
)

func TestSamplesThatPerfMissesAreReported(t *testing.T) {
	testenv.Need(t, "perf")
	if err := (perfctr.Cores{}).Check("task-clock"); err != nil && !testenv.InCI() {
		t.Skip(err)
	}
	defer proc.Cleanup()
	tool, err := Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	spinner, err := proc.Start(t.Context(), exec.Command("sh", "-c", "while :; do :; done"), proc.Options{CPUs: proc.AllowedCPUs()[:1]})
	if err != nil {
		t.Fatal(err)
	}
	defer spinner.Kill()
	counters, err := perfctr.Cores{}.Open(spinner.Pid(), []string{"task-clock"})
	if err != nil {
		t.Fatal(err)
	}
	defer counters.Close()
	spin := func(cpu time.Duration) error {
		for cpu > 0 {
			counts, err := counters.Count(func() error { time.Sleep(10 * time.Millisecond); return nil })
			if cpu -= time.Duration(counts["task-clock"]); err != nil {
				return err
			}
		}
		return nil
	}
	o, file := Options{Event: "cpu-clock", Frequency: 1999}, t.TempDir()+"/perf.data"
	r, err := tool.attach(t.Context(), spinner.Pid(), o, file)
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	// While perf is stopped, 600 samples of 8 KiB overflow its buffer. The next that fits tells of them.
	for _, step := range []func() error{
		func() error { return r.tell("enable") },
		func() error { return syscall.Kill(r.process.Pid(), syscall.SIGSTOP) },
		func() error { return spin(300 * time.Millisecond) },
		func() error { return syscall.Kill(r.process.Pid(), syscall.SIGCONT) },
		func() error { return r.tell("ping") },
		func() error { return r.tell("ping") },
		func() error { return spin(30 * time.Millisecond) },
		r.stop,
	} {
		if err := step(); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := tool.Read(t.Context(), file, o); err != nil || got.Lost == 0 || got.Samples() == 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

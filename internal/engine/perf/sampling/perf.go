// Package sampling drives perf record, and turns its samples into profiles.
package sampling

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/perfctr"
)

// Install is how to get perf.
const Install = "sudo apt-get install linux-perf (on Ubuntu: linux-tools-$(uname -r))"

// Oldest is the first perf that can be told to stop through a descriptor.
const Oldest = "5.12"

// Permit is how to let an ordinary user count and sample their own processes.
const Permit = "sudo sysctl kernel.perf_event_paranoid=2; in a container, also --cap-add PERFMON"

// A Tool is an installed perf.
type Tool struct {
	Path    string
	Version string // such as "6.1.187"
}

// Find returns the perf on the PATH.
func Find(ctx context.Context) (*Tool, error) {
	path, err := exec.LookPath("perf")
	if err != nil {
		return nil, errors.New("sampling needs perf, which is not on the PATH.\nInstall it: " + Install)
	}
	t := &Tool{Path: path}
	var out strings.Builder
	var complaint proc.Tail
	// Ubuntu's is a script, which fails if the kernel's own package is missing.
	if err := proc.Run(ctx, t.command(&out, &complaint, "version")); err != nil {
		return nil, fmt.Errorf("%s does not run: %w\n%s\nInstall it: %s", path, err, complaint.Lines(5), Install)
	}
	t.Version = strings.TrimPrefix(strings.TrimSpace(out.String()), "perf version ")
	return t, nil
}

func (t *Tool) command(stdout, stderr io.Writer, args ...string) *exec.Cmd {
	cmd := exec.Command(t.Path, args...)
	// A user's configuration can change the output, and debuginfod would go to the network.
	cmd.Env = append(os.Environ(), "PERF_CONFIG="+os.DevNull, "DEBUGINFOD_URLS=", "LC_ALL=C")
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return cmd
}

// Advise adds the way out to an error of package perfctr.
func Advise(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w.\nAllow it (%s), or use --engine callgrind", err, Permit)
	case errors.Is(err, perfctr.ErrUnavailable):
		return fmt.Errorf("%w.\nMost virtual machines have none. --engine callgrind counts instructions anywhere, and with --cache-sim simulates caches and branches", err)
	}
	return err
}

// Options say how samples are taken.
type Options struct {
	Event     string // cycles or cpu-clock
	Frequency int    // samples in a second of CPU time
	// FramePointers is for Go, which always has them, and no tables that perf can unwind by.
	FramePointers bool
}

// Event returns what there is to sample on these cores.
func Event(cores perfctr.Cores) (string, error) {
	if cores.Check("cycles") == nil {
		return "cycles", nil
	}
	return "cpu-clock", Advise(cores.Check("task-clock"))
}

// Args returns the start of a command line that records into a file.
func (t *Tool) Args(o Options, file string) []string {
	unwind := "dwarf"
	if o.FramePointers {
		unwind = "fp"
	}
	return []string{
		t.Path, "record", "--event", o.Event + ":u", "--freq", strconv.Itoa(o.Frequency), "--user-callchains", "--call-graph", unwind,
		"--no-buildid", "--no-buildid-cache", "--no-bpf-event", "--output", file,
	}
}

// During samples a running process and its descendants while f runs. An error
// from f is returned as it is.
func (t *Tool) During(ctx context.Context, pid int, o Options, f func() error) (*Recording, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "perf.data")
	r, err := t.attach(ctx, pid, o, file)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.tell("enable"); err != nil {
		return nil, err
	}
	if err := f(); err != nil {
		return nil, err
	}
	if err := r.stop(); err != nil {
		return nil, err
	}
	return t.Read(ctx, file, o)
}

// A recorder is a running perf record that takes commands.
type recorder struct {
	ctx           context.Context
	process       *proc.Process
	control, acks *os.File
	ackReader     *bufio.Reader
	output        proc.Tail
}

func (t *Tool) attach(ctx context.Context, pid int, o Options, file string) (*recorder, error) {
	processes, _ := proc.Family(pid)
	var pids []string
	for _, p := range processes {
		pids = append(pids, strconv.Itoa(p))
	}
	commands, control, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer commands.Close()
	acks, answers, err := os.Pipe()
	if err != nil {
		control.Close()
		return nil, err
	}
	defer answers.Close()
	r := &recorder{ctx: ctx, control: control, acks: acks, ackReader: bufio.NewReader(acks)}
	cmd := t.command(&r.output, &r.output, append(t.Args(o, file)[1:], "--delay=-1", "--control", "fd:3,4", "--pid", strings.Join(pids, ","))...)
	cmd.ExtraFiles = []*os.File{commands, answers}
	if r.process, err = proc.Start(ctx, cmd, proc.Options{}); err != nil {
		control.Close()
		acks.Close()
		return nil, fmt.Errorf("cannot start %s: %w", t.Path, err)
	}
	return r, nil
}

// ackLimit leaves perf time to start on a loaded machine.
const ackLimit = time.Minute

func (r *recorder) tell(command string) error {
	_, err := r.control.WriteString(command + "\n")
	if err == nil {
		_ = r.acks.SetReadDeadline(time.Now().Add(ackLimit))
		// The answer is "ack\n", and then a NUL.
		_, err = r.ackReader.ReadString('\n')
	}
	if err != nil {
		return r.failure(fmt.Errorf("no answer to %s", command))
	}
	return nil
}

// stop has perf finish its file.
func (r *recorder) stop() error {
	if err := r.tell("disable"); err != nil {
		return err
	}
	_, err := r.control.WriteString("stop\n")
	if err == nil {
		err = r.process.Wait()
	}
	if err != nil {
		return r.failure(err)
	}
	return nil
}

func (r *recorder) failure(cause error) error {
	r.process.Kill()
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	return fmt.Errorf("perf record failed: %w\n%s\nIt must be %s or newer; `attrib doctor` shows what works here", cause, r.output.Lines(8), Oldest)
}

func (r *recorder) close() {
	r.process.Kill()
	r.control.Close()
	r.acks.Close()
}

// Read returns the samples in a file that was recorded with these options.
func (t *Tool) Read(ctx context.Context, file string, o Options) (*Recording, error) {
	// Distributions carry changes back to older versions, so perf is asked and its version is not.
	r, err := t.script(ctx, file, o, offsetAfterObject)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == usageStatus {
		r, err = t.script(ctx, file, o, offsetFirst)
	}
	if errors.Is(err, errMisread) {
		return nil, fmt.Errorf("%w.\nThe samples of perf %s would get wrong names. Use another version (6.1 and 6.12 are tested), or --engine callgrind", err, t.Version)
	}
	return r, err
}

// usageStatus is how perf exits when it does not know a field.
const usageStatus = 129

func (t *Tool) script(ctx context.Context, file string, o Options, form frameForm) (*Recording, error) {
	fields := "pid,tid,period,event,ip,dso"
	if form == offsetAfterObject {
		fields += ",dsoff"
	}
	var complaint proc.Tail
	text, out := io.Pipe()
	defer text.Close()
	// perf's own inlined frames are wrong at times, so only addresses are taken.
	cmd := t.command(out, &complaint, "script", "--input", file, "--no-inline", "--show-lost-events", "--show-mmap-events", "--max-stack", "1000", "--fields", fields)
	go func() {
		err := proc.Run(ctx, cmd)
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("perf cannot read its own recording: %w\n%s\nThe disk may be full; TMPDIR chooses another", err, complaint.Lines(5))
		}
		out.CloseWithError(err)
	}()
	return parse(text, o, form)
}

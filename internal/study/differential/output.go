package differential

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
)

const maxLine = 64 << 20

// An output is the lines of a running harness.
type output struct {
	name   string
	reader *bufio.Reader
	long   []byte       // holds a line that the reader's buffer cannot
	wait   func() error // for the harness's end, once its output has ended
	stop   func()
	ended  bool

	ctx    context.Context
	stderr proc.Tail
}

func newOutput(ctx context.Context, name string, r io.Reader) *output {
	return &output{ctx: ctx, name: name, reader: bufio.NewReaderSize(r, 64<<10), wait: func() error { return nil }}
}

func start(ctx context.Context, h Harness, section string) (*output, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	source := &pipe{file: r}
	out := newOutput(ctx, h.Name, source)
	cmd := exec.Command(h.Args[0], h.Args[1:]...)
	if section != "" {
		cmd.Args = append(cmd.Args, section)
	}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = h.Dir, h.Env, w, &out.stderr
	process, err := proc.Start(ctx, cmd, proc.Options{})
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot start the harness of %s: %w", h.Name, err)
	}
	source.exited, out.wait = process.Done(), process.Wait
	out.stop = func() {
		process.Kill()
		r.Close()
	}
	context.AfterFunc(ctx, func() { r.Close() })
	return out, nil
}

// A pipe ends once its writer has exited and it is empty, even if a child that
// the writer left behind holds it open.
type pipe struct {
	file   *os.File
	exited <-chan struct{}
}

func (p *pipe) Read(buf []byte) (int, error) {
	for {
		last := false
		select {
		case <-p.exited:
			last = true
		default:
		}
		_ = p.file.SetReadDeadline(time.Now().Add(time.Second))
		n, err := p.file.Read(buf)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if last {
			return 0, io.EOF
		}
	}
}

// next returns a line, which is valid until the next call, or nil once the
// harness has ended well. A carriage return is output like any other.
func (out *output) next() ([]byte, error) {
	if out.ended {
		return nil, nil
	}
	line, err := out.reader.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		out.long = append(out.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && len(out.long) <= maxLine {
			line, err = out.reader.ReadSlice('\n')
			out.long = append(out.long, line...)
		}
		line = out.long
	}
	switch line = bytes.TrimSuffix(line, []byte("\n")); {
	case len(line) > maxLine:
		err = fmt.Errorf("a line of more than %d MiB", maxLine>>20)
	case errors.Is(err, io.EOF):
		// A crash cuts buffered output in the middle of a line, which is no difference.
		if out.ended, err = true, out.wait(); len(line) == 0 {
			line = nil
		}
	}
	if err == nil {
		return line, nil
	}
	message := fmt.Sprintf("the harness of %s failed: %v\n%s", out.name, cmp.Or(context.Cause(out.ctx), err), out.stderr.Lines(15))
	return nil, errors.New(strings.TrimSpace(message))
}

func (out *output) close() {
	if out != nil {
		out.stop()
	}
}

package differential

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// maxSurplus is how many lines one side may print after the other's last. Past
// it the side is taken to be in an endless loop.
const maxSurplus = 10_000_000

// A Harness is a built program that prints results, one a line.
type Harness struct {
	Name string // for messages
	Args []string
	Dir  string
	Env  []string
}

// Section runs both harnesses side by side, with the section as their last
// argument unless it is empty, and adds what their lines show. A harness that
// fails is recorded among the Errors; the end of ctx is left to the caller.
func (o *Outcome) Section(ctx context.Context, was, now Harness, section string, timeout time.Duration) {
	limited, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no end within %v; allow more with --timeout", timeout))
	defer cancel()
	before := o.Compared
	a, errWas := start(limited, was, section)
	b, errNow := start(limited, now, section)
	err := errors.Join(errWas, errNow)
	if err == nil {
		err = o.lines(section, a, b)
	}
	a.close()
	b.close()
	if err == nil && o.Compared == before {
		err = errors.New("the harness printed nothing on either side, so nothing was compared")
	}
	if err != nil && ctx.Err() == nil {
		if section != "" {
			err = fmt.Errorf("section %s: %w", section, err)
		}
		o.Errors = append(o.Errors, err.Error())
	}
}

func (o *Outcome) lines(section string, a, b *output) error {
	for n, surplus := 1, 0; ; n++ {
		was, err := a.next()
		if err != nil {
			return err
		}
		now, err := b.next()
		if err != nil || was == nil && now == nil {
			return err
		}
		named, longer := was, a
		if was == nil {
			named, longer = now, b
		}
		if was == nil || now == nil {
			if surplus++; surplus > maxSurplus {
				return fmt.Errorf("the harness of %s was stopped, %d million lines after the other's last", longer.name, maxSurplus/1_000_000)
			}
		}
		if o.Count(section, operation(named), was == nil || now == nil || !bytes.Equal(was, now)) {
			o.Show(section, fmt.Sprint("line ", n), text(was), text(now))
		}
	}
}

func text(line []byte) *string {
	if line == nil {
		return nil
	}
	return new(string(line))
}

// operation is a line's first word.
func operation(line []byte) string {
	line = bytes.TrimSpace(line[:min(len(line), 80)])
	if end := bytes.IndexAny(line, " \t(,:="); end > 0 {
		line = line[:end]
	}
	return cmp.Or(string(line), "(blank)")
}

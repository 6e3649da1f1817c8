package history

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/pipeline"
)

// A Stride says which commits of a range are measured first, besides its two
// ends. The zero Stride takes all. A *Stride is a flag's value.
type Stride struct {
	every  int
	tagged bool
}

// Set reads a number of commits, or "tags".
func (s *Stride) Set(text string) error {
	if text == "tags" {
		*s = Stride{tagged: true}
		return nil
	}
	every, err := strconv.Atoi(text)
	if err != nil || every < 1 {
		return fmt.Errorf("a step is a number of commits from 1, or the word tags, not %q", text)
	}
	*s = Stride{every: every}
	return nil
}

// Type names the flag's value in help.
func (Stride) Type() string { return "N|tags" }

func (s Stride) String() string {
	switch {
	case s.tagged:
		return "tags"
	case s.every > 1:
		return strconv.Itoa(s.every)
	}
	return ""
}

// A line is the commits of a range, the oldest first. A commit's index is its position.
type line struct {
	commits []checkout.Commit
	tags    map[string][]string // by hash
}

// findLine reads FIRST..LAST. LAST is HEAD if it is left out, and with three dots the line starts at the merge base.
func findLine(ctx context.Context, p *pipeline.Project, text string) (line, error) {
	from, to, _ := strings.Cut(text, "..")
	if from == "" {
		return line{}, fmt.Errorf("the range %q has no start.\nWrite it as in v1.2.0..HEAD", text)
	}
	if rest, fromBase := strings.CutPrefix(to, "."); fromBase {
		from, to = text, rest
	}
	first, err := p.Resolve(ctx, from)
	if err != nil {
		return line{}, err
	}
	last, err := p.Resolve(ctx, cmp.Or(to, "HEAD"))
	if err != nil {
		return line{}, err
	}
	commits, err := p.Builder.Repo.Line(ctx, first, last)
	if err != nil {
		return line{}, err
	}
	tags, err := p.Builder.Repo.Tags(ctx)
	return line{commits, tags}, err
}

// chosen returns the positions that a stride takes.
func (l line) chosen(s Stride) (positions []int) {
	for at, c := range l.commits {
		taken := at%max(s.every, 1) == 0
		if s.tagged {
			taken = len(l.tags[c.Hash]) > 0
		}
		if taken || at == 0 || at == len(l.commits)-1 {
			positions = append(positions, at)
		}
	}
	return positions
}

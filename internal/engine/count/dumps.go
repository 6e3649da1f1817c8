package count

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/trace/calltree"
)

// A dumpFolder is where Callgrind writes the dumps of one session, each named
// by process id and number.
type dumpFolder struct {
	dir string
	pid int // the process that is serving
}

// list returns the paths of the serving process's dumps, oldest first.
func (d dumpFolder) list() []string {
	entries, _ := os.ReadDir(d.dir)
	var numbers []int
	prefix := strconv.Itoa(d.pid) + "."
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), prefix); ok {
			if n, err := strconv.Atoi(rest); err == nil {
				numbers = append(numbers, n)
			}
		}
	}
	slices.Sort(numbers)
	paths := make([]string, len(numbers))
	for i, n := range numbers {
		paths[i] = filepath.Join(d.dir, prefix+strconv.Itoa(n))
	}
	return paths
}

// clear removes the dumps of all processes.
func (d dumpFolder) clear() {
	entries, _ := os.ReadDir(d.dir)
	for _, entry := range entries {
		_ = os.Remove(filepath.Join(d.dir, entry.Name()))
	}
}

// take returns the serving process's dumps, oldest first, and removes them.
// It returns errFlood if there are more than limit.
func (d dumpFolder) take(limit int) (dumps [][]byte, err error) {
	paths := d.list()
	if len(paths) > limit {
		return nil, errFlood()
	}
	for _, path := range paths {
		data, err := readWhole(path)
		if err != nil {
			return nil, err
		}
		dumps = append(dumps, data)
		_ = os.Remove(path)
	}
	return dumps, nil
}

// readWhole refuses a dump that is cut short, whose costs would be too low.
// Callgrind says nothing when the disk is full.
func readWhole(path string) ([]byte, error) {
	// Another thread may have set off a dump that is still being written.
	for range 100 {
		data, err := os.ReadFile(path)
		if _, whole := statedTotal(data); whole || err != nil {
			return data, err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, fmt.Errorf("a dump of Callgrind's is cut short, so the disk that holds %s is %w.\nFree some space, or move TMPDIR", os.TempDir(), ErrDiskFull)
}

// ErrDiskFull is wrapped by the error for a dump that Callgrind could not finish.
var ErrDiskFull = errors.New("probably full")

var totalsLine = regexp.MustCompile(`^\ntotals: (\d+)[\d ]*\n+$`)

// statedTotal returns the instructions on a dump's last line, if it has that line.
func statedTotal(dump []byte) (total int64, ok bool) {
	match := totalsLine.FindSubmatch(dump[max(0, bytes.LastIndex(dump, []byte("\ntotals: "))):])
	if match == nil {
		return 0, false
	}
	total, err := strconv.ParseInt(string(match[1]), 10, 64)
	return total, err == nil
}

// sum parses and adds dumps.
func sum(dumps [][]byte) (*calltree.Tree, error) {
	total := &calltree.Tree{}
	for _, dump := range dumps {
		tree, err := calltree.Read(bytes.NewReader(dump))
		if err != nil {
			return nil, fmt.Errorf("cannot read Callgrind's dump: %w", err)
		}
		if len(dumps) == 1 {
			return tree, nil
		}
		total.Add(tree, 1)
	}
	return total, nil
}

// trigger returns why a dump was written, without parsing its costs.
func trigger(dump []byte) string {
	_, rest, _ := bytes.Cut(dump, []byte("\ndesc: Trigger: "))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(line)
}

// Instructions returns a tree's total of its first event.
func Instructions(tree *calltree.Tree) int64 {
	if total := tree.Total(); len(total) > 0 {
		return total[0]
	}
	return 0
}

// linear lists the events that each call adds to by a fixed amount. Misses and
// mispredictions depend on what ran before, so subtracting them only adds noise.
var linear = []string{"Ir", "Dr", "Dw", "Bc", "Bi"}

// fixedPart returns what a region costs beyond its calls, from regions of one and two calls.
func fixedPart(one, two *calltree.Tree) *calltree.Tree {
	fixed := &calltree.Tree{}
	fixed.Add(one, 2)
	fixed.Add(two, -1)
	for event, name := range fixed.Events {
		if slices.Contains(linear, name) {
			continue
		}
		for _, context := range fixed.Contexts {
			for _, cost := range context.Self {
				cost.Values[event] = 0
			}
			for _, call := range context.Calls {
				call.Values[event] = 0
			}
		}
	}
	return fixed
}

// blocksIn returns how many basic blocks ran up to some dumps, whether they were counted or not.
func blocksIn(dumps [][]byte) (blocks int64) {
	for _, dump := range dumps {
		_, rest, _ := bytes.Cut(dump, []byte("\ndesc: Timerange: Basic block "))
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		var from, to int64
		if _, err := fmt.Sscanf(string(line), "%d - %d", &from, &to); err == nil {
			blocks += to - from
		}
	}
	return blocks
}

package callgrind

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

const (
	maxPositions = 3
	maxCommand   = 4096 // what is kept of a command of many lines
)

// A header is what the Reader knows of the current part.
type header struct {
	part              *Part
	formulas          []formula
	positions         int
	addressAt, lineAt int // columns, or -1
	valgrind          bool
	inCommand         bool // a line of no known form continues cmd:
	inBody            bool
	closed            bool // the part's closing line was seen
	cutShort          bool
}

type formula struct{ name, sum string }

func newHeader() header {
	return header{part: &Part{}, positions: 1, addressAt: -1}
}

func (h *header) closePart() {
	hasEnd := strings.HasPrefix(h.part.Creator, "callgrind") || strings.HasPrefix(h.part.Creator, "xdebug")
	// Cachegrind names no creator, but starts by describing its caches.
	if d := h.part.Descriptions; h.part.Creator == "" && len(d) > 0 && strings.HasPrefix(d[0], "I1 cache:") {
		hasEnd = true
	}
	if hasEnd && !h.closed {
		h.cutShort = true
	}
}

func (h *header) continueCommand(line []byte) {
	if len(h.part.Command) < maxCommand {
		h.part.Command += "\n" + text(line)
	}
}

func (r *Reader) headerLine(key, value string) error {
	switch key {
	case "totals", "summary":
		r.inCommand = false
		r.closed = r.closed || key == "totals" || !strings.HasPrefix(r.part.Creator, "callgrind")
		return nil
	case "version", "creator", "cmd", "pid", "part", "thread", "desc", "positions", "event", "events":
	default:
		if r.inCommand {
			r.continueCommand([]byte(key + ": " + value))
		}
		return nil
	}
	switch {
	case key == "version" && (r.inBody || r.closed):
		r.startRun()
	case r.inBody || r.closed && r.part.Events != nil && key == "part":
		// Later parts repeat only some of the header.
		if key == "part" {
			r.closePart()
			r.closed = false
		}
		next := *r.part
		next.Descriptions = nil
		r.part, r.inBody = &next, false
	}
	r.inCommand = key == "cmd"
	switch key {
	case "creator":
		r.part.Creator = value
	case "cmd":
		r.part.Command = value
	case "pid":
		r.part.PID = value
	case "part":
		r.part.Number = value
	case "thread":
		r.part.Thread = value
	case "desc":
		r.part.Descriptions = append(r.part.Descriptions, value)
	case "positions":
		return r.setPositions(strings.Fields(value))
	case "event":
		return r.addFormula(value)
	case "events":
		return r.setEvents(strings.Fields(value))
	}
	return nil
}

func (h *header) setPositions(kinds []string) error {
	if len(kinds) == 0 || len(kinds) > maxPositions {
		return errors.New("damaged: positions: must name one to three of instr, bb and line")
	}
	h.positions, h.addressAt, h.lineAt = len(kinds), slices.Index(kinds, "instr"), slices.Index(kinds, "line")
	return nil
}

func (h *header) setEvents(events []string) error {
	if len(events) == 0 || len(events) > maxEvents {
		return fmt.Errorf("events: names %d events, and must name 1 to %d", len(events), maxEvents)
	}
	for i, event := range events {
		if slices.Contains(events[:i], event) {
			return fmt.Errorf("damaged: events: names %s twice", quote([]byte(event)))
		}
	}
	h.part.Events = events
	return nil
}

// addFormula reads "name = sum : long name", in which both ends are optional.
func (h *header) addFormula(value string) error {
	definition, _, _ := strings.Cut(value, ":")
	name, sum, ok := strings.Cut(definition, "=")
	if !ok {
		return nil
	}
	name = strings.TrimSpace(name)
	h.formulas = append(slices.DeleteFunc(h.formulas, func(f formula) bool { return f.name == name }), formula{name, sum})
	if len(h.formulas) > maxEvents {
		return fmt.Errorf("there are more than %d derived events, which is the limit", maxEvents)
	}
	return nil
}

var term = regexp.MustCompile(`^\s*([+-]?)\s*(?:(\d+)\s*\*?\s*)?([^\s+*-]+)\s*`)

// derive reduces formulas to factors of events. A formula may use the ones
// before it. One that needs an event that was not recorded is left out: writers
// list their formulas whatever they record.
func derive(formulas []formula, events []string) ([]Derived, error) {
	var derived []Derived
next:
	for _, f := range formulas {
		if slices.Contains(events, f.name) {
			continue
		}
		factors := make([]int64, len(events))
		for rest := f.sum; rest != ""; {
			m := term.FindStringSubmatch(rest)
			if m == nil || len(m[2]) > 19 {
				return nil, fmt.Errorf("damaged: the formula of event %s is not a sum such as Ir + 10 Dr", quote([]byte(f.name)))
			}
			rest = rest[len(m[0]):]
			weight, ok := new(big.Int).SetString(m[1]+m[2], 10)
			if !ok {
				weight, _ = new(big.Int).SetString(m[1]+"1", 10)
			}
			of := make([]int64, len(events))
			if i := slices.Index(events, m[3]); i >= 0 {
				of[i] = 1
			} else if i := slices.IndexFunc(derived, func(d Derived) bool { return d.Name == m[3] }); i >= 0 {
				of = derived[i].Factors
			} else {
				continue next
			}
			for i, factor := range of {
				if factor == 0 {
					continue
				}
				sum := big.NewInt(factor)
				if !sum.Add(sum.Mul(sum, weight), big.NewInt(factors[i])).IsInt64() {
					return nil, fmt.Errorf("the formula of event %s has a factor of 2^63 or more", quote([]byte(f.name)))
				}
				factors[i] = sum.Int64()
			}
		}
		derived = append(derived, Derived{f.name, factors})
	}
	return derived, nil
}

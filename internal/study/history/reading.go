package history

import (
	"fmt"
	"maps"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/store"
)

// A reading is one case at one commit.
type reading struct {
	at int // the commit's position
	store.Case
	run *store.Run // the document that it is from, without its cases
	// facts has that document's value for each of the conditions, or "".
	facts []string
}

// readings returns the case that each document has for its name.
func (a answers) readings(at int) map[backend.Name]*reading {
	found := map[backend.Name]*reading{}
	for _, run := range a.documents() {
		// A long history of many cases must fit in memory.
		bare := new(*run)
		bare.Cases, bare.Groups = nil, nil
		facts := map[string][]string{}
		for _, c := range run.Cases {
			if facts[c.Backend] == nil {
				facts[c.Backend] = factsOf(run.Header, c.Backend)
			}
			if a[nameOf(&c)] == run {
				c.Functions = nil
				found[nameOf(&c)] = &reading{at: at, Case: c, run: bare, facts: facts[c.Backend]}
			}
		}
	}
	return found
}

// comparisons returns the comparison that each document has for its name.
func (a answers) comparisons() map[backend.Name]*store.Comparison {
	found := map[backend.Name]*store.Comparison{}
	for _, run := range a.documents() {
		for i := range run.Comparisons {
			c := &run.Comparisons[i]
			if name := (backend.Name{Backend: c.Backend, Key: c.Key}); a[name] == run {
				found[name] = c
			}
		}
	}
	return found
}

func (a answers) documents() (runs []*store.Run) {
	for run := range maps.Values(a) {
		if !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
	}
	return runs
}

// conditions names the facts of a header that move figures while the code stays as it is.
// A star stands for the case's backend.
var conditions = []struct {
	label string
	path  []string
}{
	{"compiler", []string{"compiler", "*"}},
	{"Python", []string{"workers", "*", "python"}},
	{"Lua", []string{"workers", "*", "lua"}},
	{"libc", []string{"libc"}},
	{"architecture", []string{"arch"}},
	{"processor", []string{"cpu"}},
	{"processor's features", []string{"features"}},
	{"Valgrind", []string{"valgrind"}},
}

func factsOf(header map[string]any, backend string) (facts []string) {
	for _, condition := range conditions {
		var value any = header
		for _, key := range condition.path {
			if key == "*" {
				key = backend
			}
			table, _ := value.(map[string]any)
			value = table[key]
		}
		text, _ := value.(string)
		facts = append(facts, text)
	}
	return facts
}

// changed describes what keeps two readings of a case from being set against each other.
func changed(was, now *reading) (differences []string) {
	for i, condition := range conditions {
		if a, b := was.facts[i], now.facts[i]; a != b && a != "" && b != "" {
			differences = append(differences, fmt.Sprintf("%s: %s, then %s", condition.label, a, b))
		}
	}
	if (was.LongRun || now.LongRun) && (was.Calls != now.Calls || was.WarmUp != now.WarmUp) {
		differences = append(differences, now.Key()+" is counted over other calls, since its cost per call depends on their number")
	}
	return differences
}

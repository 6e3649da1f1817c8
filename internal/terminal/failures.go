package terminal

import (
	"regexp"

	"github.com/attrib/attrib/internal/format"

	"github.com/attrib/attrib/store"
)

// A failure is what went wrong with one case.
type failure struct{ name, text string }

// commandNumbers matches what differs between the messages of cases that failed alike.
var commandNumbers = regexp.MustCompile("at `\\w+[ \\d]*`")

// failed prints each cause once, after the cases that it stopped.
func (p *Printer) failed(failures []failure) {
	var firsts []string
	names := map[string][]string{}
	cause := func(text string) string { return commandNumbers.ReplaceAllString(text, "") }
	for _, f := range failures {
		if f.text == "" {
			continue
		}
		if names[cause(f.text)] == nil {
			firsts = append(firsts, f.text)
		}
		names[cause(f.text)] = append(names[cause(f.text)], f.name)
	}
	for _, text := range firsts {
		p.Blank()
		p.Line("%s %s", p.Bad(format.Text(format.Some(names[cause(text)], 5))+":"), format.Lines(text))
	}
}

func (p *Printer) failures(cases []store.Case) {
	var failures []failure
	for i := range cases {
		failures = append(failures, failure{cases[i].Key(), cases[i].Error})
	}
	p.failed(failures)
}

package store

import (
	"bytes"
	"encoding/json"
)

// goTestText returns the text that go test -json carries in its events, and
// whether data holds any such event. Each package's text is joined by itself,
// since packages interleave, and a benchmark's line comes in two events.
func goTestText(data []byte) (text []byte, ok bool) {
	if !bytes.Contains(data, []byte(`"Action"`)) {
		return nil, false
	}
	var packages []string
	outputs := map[string]*bytes.Buffer{}
	for line := range bytes.Lines(data) {
		var event struct{ Action, Package, Output string }
		// The go command's own messages may stand between the events.
		if json.Unmarshal(line, &event) != nil || event.Action == "" {
			continue
		}
		if outputs[event.Package] == nil {
			outputs[event.Package] = new(bytes.Buffer)
			packages = append(packages, event.Package)
		}
		outputs[event.Package].WriteString(event.Output)
		if event.Action == "fail" || event.Action == "build-fail" {
			outputs[event.Package].WriteString("\nFAIL\n")
		}
	}
	for _, name := range packages {
		text = append(text, outputs[name].Bytes()...)
		text = append(text, '\n')
	}
	return text, len(packages) > 0
}

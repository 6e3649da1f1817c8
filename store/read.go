package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/host/files"
)

// Errors of Read, to be told apart with errors.Is. ReadFile adds fs.ErrNotExist.
var (
	ErrNotRun = errors.New("not a saved run")
	ErrNewer  = errors.New("saved by a newer version")
)

// A CaseError says which case of a saved run lacks something.
type CaseError struct {
	Index   int    // from 1
	Key     string // empty if the case has no name
	Field   string
	Problem string // what is wrong with Field, such as "is missing"
}

func (e *CaseError) Error() string {
	name := fmt.Sprintf("case %d", e.Index)
	if e.Key != "" {
		name += fmt.Sprintf(" (%s)", e.Key)
	}
	return fmt.Sprintf("%s: %q %s", name, e.Field, e.Problem)
}

// maxSize keeps a wrong file, or an endless one, from filling memory.
const maxSize = 1 << 30

// ReadFile is Read for a file, whose path its errors name.
func ReadFile(path string) (*Run, error) {
	var run *Run
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		run, err = Read(f)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return run, nil
}

// Read reads a run of up to 1 GiB: attrib's own document, the text or JSON of
// go test -bench, the JSON of Google Benchmark, pytest-benchmark or hyperfine,
// or Bjolang's (bench-run …) form. It ignores unknown keys.
func Read(r io.Reader) (*Run, error) {
	data, err := files.ReadTextUpTo(r, maxSize)
	if errors.Is(err, files.ErrTooLarge) {
		return nil, fmt.Errorf("%w: it is larger than 1 GiB", ErrNotRun)
	}
	if err != nil {
		return nil, err
	}
	run, err := parse(data)
	if err != nil {
		return nil, err
	}
	if err := checkCases(run.Cases); err != nil {
		return nil, err
	}
	return run, nil
}

func parse(data []byte) (*Run, error) {
	text := bytes.TrimSpace(data)
	if len(text) == 0 {
		return nil, fmt.Errorf("%w: it is empty", ErrNotRun)
	}
	if !bytes.Contains(text, []byte("\n")) && bytes.Contains(text, []byte("\r")) {
		return parse(bytes.ReplaceAll(data, []byte("\r"), []byte("\n")))
	}
	// What go test printed before its benchmarks may start with anything.
	if bytes.Contains(text, []byte("Benchmark")) && benchmarkLine.Match(text) {
		return parseGoBench(data)
	}
	if output, ok := goTestText(data); ok {
		return parseGoBench(output)
	}
	switch text[0] {
	case '{':
		return parseJSON(data)
	case '(', ';':
		return parseBjolang(data)
	}
	return nil, fmt.Errorf("%w: it is neither JSON (attrib's, Google Benchmark's, pytest-benchmark's or hyperfine's), the output of go test -bench, nor a (bench-run …) form", ErrNotRun)
}

// parseJSON reads any tool's JSON document.
func parseJSON(data []byte) (*Run, error) {
	var keys signature
	err := json.Unmarshal(data, &keys)
	if err != nil && (bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity"))) {
		data = nonFiniteAsNull(data)
		err = json.Unmarshal(data, &keys)
		// attrib writes no such number, and null would read as "not measured".
		if err == nil && keys.reader() == nil {
			err = errors.New("it holds NaN or Infinity, which JSON does not have")
		}
	}
	if err != nil {
		return nil, jsonError(data, err)
	}
	if read := keys.reader(); read != nil {
		return read(data)
	}
	return parseDocument(data, keys.Version)
}

// parseDocument reads attrib's own JSON. The version is checked first, since a
// newer one may give any key another shape.
func parseDocument(data []byte, versionText json.RawMessage) (*Run, error) {
	var version *float64
	if versionText != nil && json.Unmarshal(versionText, &version) != nil {
		return nil, fmt.Errorf(`%w: "version" holds %.40s where a number belongs`, ErrNotRun, versionText)
	}
	if version == nil {
		return nil, fmt.Errorf(`%w: it has no "version"`, ErrNotRun)
	}
	if err := checkVersion(*version); err != nil {
		return nil, err
	}
	var doc struct {
		Run
		Cases *[]json.RawMessage `json:"cases"`
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, jsonError(data, err)
	}
	if doc.Cases == nil {
		return nil, fmt.Errorf(`%w: it has no "cases"`, ErrNotRun)
	}
	run := &doc.Run
	for i, raw := range *doc.Cases {
		var c Case
		if err := json.Unmarshal(raw, &c); err != nil {
			bad := &CaseError{Index: i + 1, Key: c.Key(), Field: "cases", Problem: "must hold objects"}
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
				bad.Field, bad.Problem = wrong.Field, mismatch(wrong)
			}
			return nil, bad
		}
		if field := nullNumber(raw); field != "" {
			return nil, &CaseError{i + 1, c.Key(), field, "holds null where a number belongs"}
		}
		run.Cases = append(run.Cases, c)
	}
	for i := range run.Comparisons {
		if c := &run.Comparisons[i]; c.Key == "" {
			c.Key = (&Case{ID: c.ID, Labels: c.Labels}).Key()
		}
	}
	run.Comparisons, run.Warnings = orNil(run.Comparisons), orNil(run.Warnings)
	run.Steps, run.Creep = orNil(run.Steps), orNil(run.Creep)
	if len(run.Commits) == 0 {
		// The answer of bisect has a key "steps" too, for the commits that it tried.
		run.Steps = nil
	}
	run.OnlyNow, run.OnlySaved = orNil(run.OnlyNow), orNil(run.OnlySaved)
	return run, nil
}

func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// nullNumber names a measurement that holds null, which encoding/json reads as 0.
func nullNumber(raw []byte) string {
	var c struct {
		Counts  map[string]*float64
		Samples []*float64
		Pairs   [][]*float64
		Units   map[string]struct{ Samples []*float64 }
	}
	if !bytes.Contains(raw, []byte("null")) || json.Unmarshal(raw, &c) != nil {
		return ""
	}
	for _, count := range c.Counts {
		if count == nil {
			return "counts"
		}
	}
	for _, unit := range c.Units {
		if slices.Contains(unit.Samples, nil) {
			return "units"
		}
	}
	switch {
	case slices.Contains(c.Samples, nil):
		return "samples"
	case slices.Contains(slices.Concat(c.Pairs...), nil):
		return "pairs"
	}
	return ""
}

func checkVersion(version float64) error {
	switch {
	case version > Version:
		return fmt.Errorf("%w: it is a version %v run, and this attrib reads up to version %d.\nUpgrade attrib to read it", ErrNewer, version, Version)
	case version != Version:
		return fmt.Errorf("%w: there is no version %v", ErrNotRun, version)
	}
	return nil
}

func jsonError(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:max(0, offset-1)], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%w: line %d: %w", ErrNotRun, line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%w: line %d: %q %s", ErrNotRun, line(wrong.Offset), strings.TrimPrefix(wrong.Field, "Run."), mismatch(wrong))
	}
	if date, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf(`%w: "saved" is %q, but must have the form 2026-12-25T12:00:00Z`, ErrNotRun, date.Value)
	}
	return fmt.Errorf("%w: %w", ErrNotRun, err)
}

func mismatch(e *json.UnmarshalTypeError) string {
	want := map[reflect.Kind]string{
		reflect.Float64: "a number", reflect.Int: "a whole number", reflect.Bool: "true or false",
		reflect.String: "a string", reflect.Slice: "a list", reflect.Array: "a list",
	}[e.Type.Kind()]
	if want == "" {
		want = "an object"
	}
	return fmt.Sprintf("holds a JSON %s where %s belongs", e.Value, want)
}

func checkCases(cases []Case) error {
	seen := map[[3]string]int{}
	for i := range cases {
		c := &cases[i]
		if c.Side == "now" {
			c.Side = ""
		}
		key := [3]string{c.Key(), c.Backend, c.Side}
		switch {
		case c.Side != "" && c.Side != Was:
			return &CaseError{i + 1, key[0], "side", fmt.Sprintf("is %q, but must be %q or absent", c.Side, Was)}
		case c.ID == "":
			return &CaseError{i + 1, "", "id", "is missing"}
		case len(c.Counts)+len(c.Times())+len(c.Units) == 0 && c.Error == "" && c.Check == nil:
			return &CaseError{i + 1, key[0], "samples", `is missing or empty, and so is "counts"`}
		case seen[key] > 0:
			return &CaseError{i + 1, key[0], "id", fmt.Sprintf("repeats case %d, with the same labels and backend", seen[key])}
		}
		seen[key] = i + 1
	}
	return nil
}

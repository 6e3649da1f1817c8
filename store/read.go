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

// Read reads a run of up to 1 GiB: attrib's own document, the output of
// go test -bench, or Bjolang's (bench-run …) form. It ignores unknown keys.
func Read(r io.Reader) (*Run, error) {
	data, err := io.ReadAll(io.LimitReader(files.Text(r), maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%w: it is larger than 1 GiB", ErrNotRun)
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
	switch {
	case len(text) == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrNotRun)
	case bytes.Contains(text, []byte("Benchmark")) && benchmarkLine.Match(text):
		// What go test printed before it may start with anything.
		return parseGoBench(data)
	case text[0] == '{':
		return parseJSON(data)
	case text[0] == '(' || text[0] == ';':
		return parseBjolang(data)
	}
	return nil, fmt.Errorf("%w: it is neither attrib's JSON, the output of go test -bench, nor a (bench-run …) form", ErrNotRun)
}

func parseJSON(data []byte) (*Run, error) {
	// The version comes first, since a newer one may give any key another shape.
	var probe struct {
		Version *float64 `json:"version"`
	}
	if err := json.Unmarshal(data, &probe); err != nil {
		return nil, jsonError(data, err)
	}
	if probe.Version == nil {
		return nil, fmt.Errorf(`%w: it has no "version"`, ErrNotRun)
	}
	if err := checkVersion(*probe.Version); err != nil {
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
	}
	if !bytes.Contains(raw, []byte("null")) || json.Unmarshal(raw, &c) != nil {
		return ""
	}
	for _, count := range c.Counts {
		if count == nil {
			return "counts"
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
		case len(c.Counts) == 0 && len(c.Times()) == 0 && c.Error == "" && c.Check == nil:
			return &CaseError{i + 1, key[0], "samples", `is missing or empty, and so is "counts"`}
		case seen[key] > 0:
			return &CaseError{i + 1, key[0], "id", fmt.Sprintf("repeats case %d, with the same labels and backend", seen[key])}
		}
		seen[key] = i + 1
	}
	return nil
}

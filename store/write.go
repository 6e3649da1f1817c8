package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/attrib/attrib/internal/host/files"
)

// Write writes the run document, with one case, group or comparison to a line.
// It writes nothing if the run holds a number that is not finite.
func Write(w io.Writer, r *Run) error {
	data, err := encode(r)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// WriteFile saves the run at path, wholly or not at all.
func WriteFile(path string, r *Run) error {
	data, err := encode(r)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return files.Write(path, data)
}

func encode(r *Run) ([]byte, error) {
	head := struct {
		Version int `json:"version"`
		Run
	}{Version, *r}
	head.Cases, head.Groups, head.Comparisons = nil, nil, nil
	head.Commits, head.Steps, head.Creep = nil, nil, nil
	head.OnlyNow, head.OnlySaved, head.Warnings, head.OtherMachine = nil, nil, nil, false
	out, err := marshal(head)
	if err != nil {
		return nil, err
	}
	out = append(bytes.TrimSuffix(out, []byte("}")), ",\n"...)
	if out, err = appendHistory(out, r); err != nil {
		return nil, err
	}
	if out, err = appendList(out, "cases", r.Cases, (*Case).Key); err != nil {
		return nil, err
	}
	if len(r.Groups) > 0 {
		if out, err = appendList(out, "groups", r.Groups, func(g *Group) string { return g.Name }); err != nil {
			return nil, err
		}
	}
	if out, err = appendList(out, "comparisons", r.Comparisons, func(c *Comparison) string { return c.Key }); err != nil {
		return nil, err
	}
	tail, err := marshal(struct {
		OnlyNow      []string `json:"only_now"`
		OnlySaved    []string `json:"only_saved"`
		Warnings     []string `json:"warnings"`
		OtherMachine bool     `json:"other_machine"`
	}{append([]string{}, r.OnlyNow...), append([]string{}, r.OnlySaved...), append([]string{}, r.Warnings...), r.OtherMachine})
	if err != nil {
		return nil, err
	}
	return append(append(out, tail[1:]...), '\n'), nil
}

// appendHistory writes all the lists of a history, even the empty ones, and nothing for another run.
func appendHistory(out []byte, r *Run) ([]byte, error) {
	if len(r.Commits) == 0 {
		return out, nil
	}
	out, err := appendList(out, "commits", r.Commits, func(c *Commit) string { return c.Hash })
	if err != nil {
		return nil, err
	}
	out, err = appendList(out, "steps", r.Steps, func(s *Step) string { return s.Commit })
	if err != nil {
		return nil, err
	}
	return appendList(out, "creep", r.Creep, func(m *Move) string { return m.Key })
}

func appendList[T any](out []byte, key string, items []T, name func(*T) string) ([]byte, error) {
	out = fmt.Appendf(out, "%q:[\n", key)
	for i := range items {
		line, err := marshal(&items[i])
		if err != nil {
			return nil, fmt.Errorf("%s: %q: %w", key, name(&items[i]), err)
		}
		out = append(out, line...)
		if i < len(items)-1 {
			out = append(out, ',')
		}
		out = append(out, '\n')
	}
	return append(out, "],\n"...), nil
}

// marshal leaves the angle brackets of C++ and Rust names readable.
func marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

package store

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// parseBjolang reads one (bench-run …) form.
func parseBjolang(data []byte) (*Run, error) {
	top, err := parseForm(data)
	if err != nil {
		return nil, err
	}
	if top.head() != "bench-run" {
		return nil, fmt.Errorf("%w: it does not start with (bench-run", ErrNotRun)
	}
	version, ok := finite(top.value("version"))
	if !ok {
		return nil, fmt.Errorf("%w: it has no (version N)", ErrNotRun)
	}
	if err := checkVersion(version); err != nil {
		return nil, err
	}
	run := &Run{Machine: top.value("machine")}
	run.Saved, _ = time.Parse(time.RFC3339, top.value("saved"))
	if facts, _ := top.field("header"); len(facts) > 0 {
		run.Header = map[string]any{}
		for _, fact := range facts {
			if len(fact.items) == 2 {
				run.Header[fact.head()] = fact.items[1].text
			}
		}
	}
	for _, item := range top.items {
		if item.head() == "case" {
			c, field, problem := bjolangCase(item)
			if field != "" {
				return nil, &CaseError{len(run.Cases) + 1, c.Key(), field, problem}
			}
			run.Cases = append(run.Cases, c)
		}
	}
	return run, nil
}

func bjolangCase(f form) (c Case, field, problem string) {
	if c.ID = f.value("name"); c.ID == "" {
		return c, "name", "is missing"
	}
	labels, _ := f.field("labels")
	for _, label := range labels {
		if len(label.items) != 2 {
			return c, "labels", `must hold pairs, such as ("n" "1000")`
		}
		if c.Labels == nil {
			c.Labels = Labels{}
		}
		c.Labels[label.head()] = label.items[1].text
	}
	if _, given := f.field("k"); given {
		var err error
		if c.K, err = strconv.Atoi(f.value("k")); err != nil {
			return c, "k", "is not a whole number"
		}
	}
	c.Once = f.value("once") == "#t" || f.value("once") == "#true"
	if bytes, ok := finite(f.value("bytes")); ok {
		c.Bytes = &bytes
	}
	samples, _ := f.field("samples")
	if len(samples) == 1 && samples[0].isList {
		samples = samples[0].items
	}
	for _, item := range samples {
		sample, ok := finite(item.text)
		if !ok {
			return c, "samples", fmt.Sprintf("holds %.40q where a number belongs", item.text)
		}
		c.Samples = append(c.Samples, sample)
	}
	if len(c.Samples) == 0 {
		return c, "samples", "is missing or empty"
	}
	return c, "", ""
}

func finite(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

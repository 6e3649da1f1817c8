package store

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// parsePytestBenchmark reads pytest-benchmark's JSON. Each round is one sample.
func parsePytestBenchmark(data []byte) (*Run, error) {
	var doc struct {
		Machine struct {
			Machine, System string
			Implementation  string `json:"python_implementation"`
			Python          string `json:"python_version"`
			CPU             struct {
				Brand    string
				BrandRaw string `json:"brand_raw"`
				Count    json.Number
			}
		} `json:"machine_info"`
		Commit     struct{ ID string } `json:"commit_info"`
		Datetime   string
		Benchmarks []struct {
			Name, Fullname string
			Stats          struct {
				Data       []*float64
				Median     *float64
				Iterations int
			}
		}
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, jsonError(data, err)
	}
	cpu := cmp.Or(doc.Machine.CPU.BrandRaw, doc.Machine.CPU.Brand)
	run := &Run{Machine: machineKey(cpu)}
	run.Saved, _ = time.Parse(time.RFC3339, doc.Datetime)
	run.setFacts(map[string]string{
		"cpu": cpu, "cores": doc.Machine.CPU.Count.String(), "arch": doc.Machine.Machine, "os": doc.Machine.System, "commit": doc.Commit.ID,
		"runtime": strings.TrimSpace(doc.Machine.Implementation + " " + doc.Machine.Python),
	})
	for i, b := range doc.Benchmarks {
		c := Case{ID: cmp.Or(b.Fullname, b.Name), K: b.Stats.Iterations}
		seconds := b.Stats.Data
		if len(seconds) == 0 {
			seconds = []*float64{b.Stats.Median}
			run.warn("the file holds only statistics, so each median stands as one sample; use --benchmark-json, or add --benchmark-save-data")
		}
		if problem := c.setTimes(seconds, 1e9); problem != "" {
			return nil, &CaseError{i + 1, c.ID, "stats", problem}
		}
		run.Cases = append(run.Cases, c)
	}
	numberRepeats(run.Cases)
	return run, nil
}

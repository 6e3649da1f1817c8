package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// The files are as the first release saved them. Never write them anew: they
// stand for the files that users keep.
func TestRunsOfTheFirstReleaseOpenWhole(t *testing.T) {
	// growth and bisect put their answer beside the run, under keys that are not the run's.
	answerKeys := map[string][]string{
		"report.json":        nil,
		"report-groups.json": nil,
		"shard1.json":        nil,
		"shard2.json":        nil,
		"growth.json":        {"series"},
		"bisect.json":        {"commit", "subject", "good", "bad", "limit", "crept", "rose_again", "suspects", "layout", "steps"},
	}
	for name, keys := range answerKeys {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join("testdata", "first_release", name))
			if err != nil {
				t.Fatal(err)
			}
			saved := decodedObject(t, string(data))
			again := decodedObject(t, written(t, mustRead(t, string(data))))
			for _, key := range keys {
				delete(saved, key)
			}
			for key, want := range saved {
				if !reflect.DeepEqual(again[key], want) {
					t.Errorf("%q is written back as\n%v\nwant\n%v", key, again[key], want)
				}
			}
		})
	}
}

func decodedObject(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

package store

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

// testdata/history.json is written by hand, and has one of everything that a history may hold.
func TestHistoryIsReadAsWritten(t *testing.T) {
	run, err := ReadFile("testdata/history.json")
	if err != nil {
		t.Fatal(err)
	}
	if len(run.Commits) != 12 || len(run.Steps) != 3 || len(run.Creep) != 1 || run.Steps[0].Commit != run.Commits[2].Hash {
		t.Fatalf("read %d commits, the steps %+v and the creep %+v", len(run.Commits), run.Steps, run.Creep)
	}
	var text bytes.Buffer
	if err := Write(&text, run); err != nil {
		t.Fatal(err)
	}
	again, err := Read(&text)
	if err != nil || !reflect.DeepEqual(run, again) {
		t.Errorf("read back as %+v, with error %v", again, err)
	}
}

func TestStepsOfABisectionAreNoHistory(t *testing.T) {
	run, err := Read(strings.NewReader(`{"steps":[{"hash":"abc","verdict":"good","count":5}],"version":1,"cases":[]}`))
	if err != nil || run.Steps != nil {
		t.Errorf("got %+v, with error %v", run, err)
	}
}

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/attrib/attrib"
	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/store"
)

// Ten more turns of a loop of two instructions take the case from 208 to 228.
const tenMoreTurns = `echo 'harness = ["attrib.toml"]' >> attrib.toml
git init -q
git add .
git -c user.name=test -c user.email=test@example.com commit -qm first
sed -i 's/[$]100/$110/' worker.c`

func TestThePackageAndTheCommandAgree(t *testing.T) {
	testenv.Need(t, "valgrind", "cc", "git")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "testdata/spin"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ATTRIB_CACHE", t.TempDir())
	t.Chdir(dir)
	if out, err := exec.Command("sh", "-ec", tenMoreTurns).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	request := attrib.Request{Baseline: "HEAD", NoClock: true, Limits: attrib.Limits{Rise: []string{"1%"}}}
	called, verdict, err := attrib.Count(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	var said bytes.Buffer
	cmd := exec.Command("attrib", "count", "--baseline", "HEAD", "--no-clock", "--limit", "1%", "--fresh", "--json")
	cmd.Stderr = &said
	out, _ := cmd.Output()
	printed, err := store.Read(bytes.NewReader(out))
	if err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}

	if verdict.Status != attrib.Fail || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the package says %v, and the command exits with %d; want both to fail", verdict, cmd.ProcessState.ExitCode())
	}
	unsaid := func(reason string) bool { return !bytes.Contains(said.Bytes(), []byte(reason)) }
	if len(verdict.Reasons) == 0 || slices.ContainsFunc(verdict.Reasons, unsaid) {
		t.Errorf("the package's reasons are %q, but the command said:\n%s", verdict.Reasons, &said)
	}
	for source, run := range map[string]*store.Run{"package": called, "command": printed} {
		if change := run.Comparisons[0].Counts["Ir"]; change.Was != 208 || change.Now != 228 {
			t.Errorf("the %s counts %v and %v; want 208 and 228", source, change.Was, change.Now)
		}
	}
}

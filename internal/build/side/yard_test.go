package side

import (
	"os"
	"os/exec"
	"testing"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/testenv"
)

func TestOnlyTreesWithoutAnOwnerAreSwept(t *testing.T) {
	testenv.Need(t, "git", "sh")
	t.Cleanup(proc.Cleanup)
	t.Setenv("ATTRIB_CACHE", t.TempDir())
	cmd := exec.Command("sh", "-ec", "git init -q; echo a >a; git add a; git -c user.name=t -c user.email=t@example.com commit -qm one")
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo, err := checkout.Find(t.Context(), cmd.Dir)
	if err != nil {
		t.Fatal(err)
	}
	head, _ := repo.Head(t.Context())
	var trees []*Tree
	for i := range 3 {
		y, err := NewYard(repo)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(y.Close)
		tree, err := y.Tree(t.Context(), head.Hash, func(map[string]string) []string { return nil })
		if err != nil {
			t.Fatal(err)
		}
		trees = append(trees, tree)
		if i == 1 {
			// The kernel does this for a process that dies.
			_ = tree.lock.Close()
		}
	}
	for i, tree := range trees {
		if _, err := os.Stat(tree.Path("a")); (err == nil) != (i != 1) || len(tree.Root) != len(trees[0].Root) {
			t.Errorf("tree %d at %s: %v", i, tree.Root, err)
		}
	}
}

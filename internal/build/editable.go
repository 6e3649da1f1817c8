package build

import (
	_ "embed"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
)

//go:embed editable.py
var editableGuard string

// guardImports returns a folder for PYTHONPATH that turns imports from the
// working tree to the task's checkout, or "" if the program runs in no checkout.
func (t *task) guardImports(home string) (string, error) {
	if t.root == "" || t.root == t.Root || !t.needsTree() {
		return "", nil
	}
	dir := filepath.Join(home, "guard")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	folders := strings.Join([]string{t.Root, t.root, t.kit, t.out, home}, "\x00")
	text := strings.Replace(editableGuard, "@FOLDERS@", hex.EncodeToString([]byte(folders)), 1)
	return dir, os.WriteFile(filepath.Join(dir, "sitecustomize.py"), []byte(text), 0o644)
}

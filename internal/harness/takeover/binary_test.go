package takeover

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/attrib/attrib/internal/build/linker"
	"github.com/attrib/attrib/internal/testenv"
)

func TestHoldsFindsAConstantInAnyLayout(t *testing.T) {
	testenv.Need(t, "cc")
	dir := t.TempDir()
	for name, text := range map[string]string{
		"main.c":    `int puts(const char *); int main(void) { return puts("SOME_MARK"); }`,
		"layout.ld": linker.Script([]string{"main"}, 1),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, flags := range [][]string{nil, {"-T", "layout.ld"}} {
		link := exec.CommandContext(t.Context(), "cc", append(flags, "main.c", "-o", "program")...)
		link.Dir = dir
		if said, err := link.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		program := filepath.Join(dir, "program")
		if !Holds(program, "SOME_MARK") || Holds(program, "OTHER_MARK") {
			t.Errorf("linked with %q, the program should hold SOME_MARK alone", flags)
		}
	}
}

package count

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
)

//go:embed blind/blind.c
var blindSource string

// BlindEnv returns the Options.Env under which libc's string and memory
// routines cost the same wherever their data lies. It needs a C compiler, and
// has no effect on a static worker.
func BlindEnv(ctx context.Context) ([]string, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	library := filepath.Join(dir, "blind.so")
	var output proc.Tail
	// At a higher level the compiler would turn the loops back into calls to libc.
	cmd := exec.Command("cc", "-O1", "-fno-builtin", "-fno-stack-protector", "-fPIC", "-shared", "-nostdlib", "-o", library, "-x", "c", "-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(blindSource), &output
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("cc: %w%s", err, output.Lines(1))
	}
	return []string{"LD_PRELOAD=" + library}, nil
}

package gobench

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/testenv"
)

// Outside Valgrind a client request does nothing, so this shows that the
// sequence is the one in valgrind.h, and that a worker survives running it.
func TestMarksOnArm64(t *testing.T) {
	testenv.Need(t, "qemu-aarch64")
	// ror x12 by 3, 13, 51 and 61; orr x10, x10, x10
	var sequence []byte
	for _, by := range []uint32{3, 13, 51, 61} {
		sequence = binary.LittleEndian.AppendUint32(sequence, 0x93c00000|12<<16|by<<10|12<<5|12)
	}
	sequence = binary.LittleEndian.AppendUint32(sequence, 0xaa000000|10<<16|10<<5|10)

	env := []string{"GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0"}
	for name, r := range map[string]gotool.Request{
		"kit":        {Dir: testenv.Root(), Package: "./worker/kit/testdata/workers/go", Env: env},
		"benchmarks": {Package: "./testdata/empty", Env: env, Test: true},
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{filepath.Join(t.TempDir(), "worker")}
			var o gotool.Overlay
			if r.Test {
				packages, err := r.List(t.Context(), nil, r.Package)
				if err != nil {
					t.Fatal(err)
				}
				o, args = server(packages[0], nil, ""), append(args, testFlag, benchFlag)
			}
			if err := r.Compile(t.Context(), o, args[0]); err != nil {
				t.Fatal(err)
			}
			if code, _ := os.ReadFile(args[0]); !bytes.Contains(code, sequence) {
				t.Error("the worker holds no client request")
			}
			cmd := exec.Command("qemu-aarch64", args...)
			cmd.Env, cmd.Stdin = append(gotool.CountEnv(nil), "ATTRIB_MARK=1"), strings.NewReader("version\ncalls empty 5\nmore 5\n")
			out, err := cmd.CombinedOutput()
			if err != nil || !bytes.Contains(out, []byte(`"marks":`)) || bytes.Count(out, []byte(`"elapsed":`)) != 2 {
				t.Errorf("%v:\n%s", err, out)
			}
		})
	}
}

// Package linker has the system's linker put a program's functions and data at other
// addresses, and tells whether it did. No instruction changes, and each function
// keeps the alignment that its compiler gave it.
//
// Neither GNU ld nor rustc can shuffle code, and a build's own flags may never
// reach its link step. So stand-ins for ld and rustc add a linker script to
// whatever the build links.
package linker

import (
	"debug/elf"
	_ "embed"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/attrib/attrib/internal/host/stir"
)

var (
	//go:embed ld.sh
	ldStandIn string
	//go:embed rustc.sh
	rustcStandIn string
)

// CFlags makes C and C++ compilers leave the place of each function to the linker. rustc does that by itself.
var CFlags = []string{"-ffunction-sections"}

// RustFlags has rustc link with the script that Install wrote to dir.
func RustFlags(dir string) []string {
	return []string{"-Clink-arg=-T", "-Clink-arg=" + scriptIn(dir)}
}

func scriptIn(dir string) string { return filepath.Join(dir, "layout.ld") }

// Install writes a script and the stand-ins to dir, and returns env with the variables that make builds use them.
func Install(dir, script string, env map[string]string) (map[string]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for path, text := range map[string]string{scriptIn(dir): script, filepath.Join(dir, "stir.c"): stir.Source} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return nil, err
		}
	}
	for name, text := range map[string]string{"ld": ldStandIn, "ld.bfd": ldStandIn, "ld.lld": ldStandIn, "wrap": rustcStandIn} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			return nil, err
		}
	}
	env = maps.Clone(env)
	env["ATTRIB_LINKER_SCRIPT"] = scriptIn(dir)
	env["COMPILER_PATH"] = strings.TrimSuffix(dir+":"+env["COMPILER_PATH"], ":")
	// RUSTFLAGS would hide the flags of Cargo's configuration, and rebuild every dependency.
	env["ATTRIB_RUSTC_WRAPPER"] = env["RUSTC_WRAPPER"]
	env["RUSTC_WRAPPER"] = filepath.Join(dir, "wrap")
	return env, nil
}

// Scripted reports whether a file was linked with a script from this package.
func Scripted(path string) bool {
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return f.Section(section) != nil
}

// IsLinked reports whether a file is a program or a shared library.
func IsLinked(path string) bool {
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return f.Type == elf.ET_EXEC || f.Type == elf.ET_DYN
}

// CodeHash hashes a binary's code, with its addresses.
func CodeHash(path string) uint64 {
	f, err := elf.Open(path)
	if err != nil {
		return 0
	}
	defer f.Close()
	h := fnv.New64a()
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 && s.Type == elf.SHT_PROGBITS {
			fmt.Fprintln(h, s.Addr)
			_, _ = io.Copy(h, s.Open())
		}
	}
	return h.Sum64()
}

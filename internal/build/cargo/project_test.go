package cargo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/attrib/attrib/internal/suite"
)

func lay(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return root
}

func TestACrateJoinsItsProject(t *testing.T) {
	const ownLock = "version = 4\n[[package]]\nname = 'dep'\nversion = '1.0.0'\n[[package]]\nname = 'mine'\nversion = '3.0.0'\n"
	root := lay(t, map[string]string{
		"Cargo.toml":           "[workspace]\n[profile.release]\nlto = true\nstrip = true\n[patch.crates-io]\ndep = { path = 'fork' }\n",
		"Cargo.lock":           "version = 4\n[[package]]\nname = 'dep'\nversion = '1.2.0'\n",
		"lib/Cargo.toml":       "[package]\nname = 'lib'\n",
		"lib/bench/Cargo.toml": "[workspace]\n",
		"lib/bench/Cargo.lock": ownLock,
	})
	crate := filepath.Join(root, "lib", "bench")
	j, err := join(suite.Site{Root: root, Work: t.TempDir()}, crate)
	if err != nil || len(j.args) != 2 {
		t.Fatal(j, err)
	}
	config, _ := os.ReadFile(j.args[1])
	if text := string(config); !strings.Contains(text, "lto = true") || strings.Contains(text, "strip") || !strings.Contains(text, filepath.Join(root, "fork")) {
		t.Errorf("the settings are:\n%s", text)
	}
	var lock lockFile
	text, _ := os.ReadFile(filepath.Join(crate, lockName))
	if err := toml.Unmarshal(text, &lock); err != nil || len(lock.Package) != 2 || lock.Package[0]["version"] != "1.2.0" || lock.Package[1]["name"] != "mine" {
		t.Errorf("the lock file is:\n%s", text)
	}
	if err := j.leave(); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(filepath.Join(crate, lockName)); string(text) != ownLock {
		t.Errorf("the crate's lock file was left as:\n%s", text)
	}
}

func TestAMemberNeedsNothing(t *testing.T) {
	root := lay(t, map[string]string{"Cargo.toml": "[workspace]\n[profile.release]\nlto = true\n", "Cargo.lock": "", "bench/Cargo.toml": "[package]\n"})
	if j, err := join(suite.Site{Root: root}, filepath.Join(root, "bench")); err != nil || j.args != nil || j.lock != "" {
		t.Error(j, err)
	}
}

func TestOverride(t *testing.T) {
	root := lay(t, map[string]string{"p/pinned/rust-toolchain": "stable"})
	home := lay(t, map[string]string{"settings.toml": "[overrides]\n'" + filepath.Join(root, "p") + "' = 'nightly'\n"})
	for dir, want := range map[string]string{"p": "nightly", "p/sub": "nightly", "p/pinned": "", "q": ""} {
		if got, _ := Override(filepath.Join(root, dir), map[string]string{"RUSTUP_HOME": home}); got != want {
			t.Errorf("in %s the toolchain is %q, want %q", dir, got, want)
		}
	}
}

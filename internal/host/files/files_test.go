package files

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for _, saved := range []string{"é1", "\xef\xbb\xbfé1", "\xff\xfe\xe9\x001\x00", "\xfe\xff\x00\xe9\x001"} {
		if got, err := io.ReadAll(Text(strings.NewReader(saved))); string(got) != "é1" || err != nil {
			t.Errorf("%q reads as %q, %v", saved, got, err)
		}
	}
}

func TestNamesAreLocalAndDistinct(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{"", ".", "..", "../x", "a/b", "a_b", `a\b`, "a b", "-rf", "=1+1", "é", "è", strings.Repeat("x", 300), strings.Repeat("x", 301)} {
		name := Name(text)
		if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\ `) || len(name) > 120 || text != "" && strings.ContainsAny(name[:1], ".-=") {
			t.Errorf("%q becomes %q", text, name)
		}
		if other, taken := seen[name]; taken {
			t.Errorf("%q and %q both become %q", text, other, name)
		}
		seen[name] = text
	}
}

func TestWriteFollowsALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "new", "target"), filepath.Join(t.TempDir(), "link")
	for _, err := range []error{Write(target, []byte("old")), os.Symlink(target, link), Write(link, []byte("new"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(target); string(got) != "new" {
		t.Errorf("the target holds %q", got)
	}
}

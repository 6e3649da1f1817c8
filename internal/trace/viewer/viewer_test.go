package viewer

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/profile"
)

const file = `creator: callgrind-3.19
events: Ir
fl=/elsewhere/app.rs
fn=main
1 10
cfn=<Shape as Area>::of'main
calls=1 2
1 4321
fn=<Shape as Area>::of'main
2 4321
totals: 4331
`

// serve returns the address of the pages, served with no tools on the PATH.
// Given an older file, it serves the difference.
func serve(t *testing.T, older string) string {
	t.Setenv("PATH", "")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "app.rs"), []byte("fn main() {\n  area(\"<i>hot</i>\");\n}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	p, err := profile.FromCallgrind(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if older != "" {
		was, _ := profile.FromCallgrind(strings.NewReader(older))
		if p, err = profile.Diff(was, p); err != nil {
			t.Fatal(err)
		}
	}
	l, err := Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	sources := profiles.SourcesOf("", []string{dir})
	ctx, stop := context.WithCancel(t.Context())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- Serve(ctx, l, NewSubject(p, "app.out", "", sources), func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if stop(); <-ended != nil {
			t.Error("the server did not end cleanly")
		}
	})
	return strings.TrimSuffix(URL(l), "/ui/flamegraph")
}

func TestPages(t *testing.T) {
	root := serve(t, "")
	if !strings.HasPrefix(root, "http://127.0.0.1:") {
		t.Fatalf("%s is not loopback", root)
	}
	for _, c := range []struct {
		path, host string
		status     int
		text       string
	}{
		{"/", "", 200, "stackViewer("},
		{"/ui/top", "localhost:1", 200, "4321"},
		{"/ui/peek?f=Area", "", 200, "&lt;Shape as Area&gt;::of"},
		{"/ui/graph", "", 501, "needs Graphviz"},
		{"/ui/nothing", "", 404, ""},
		{"/ui/source", "other.example", 403, "localhost only"},
	} {
		request, _ := http.NewRequest(http.MethodGet, root+c.path, nil)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.text) {
			t.Errorf("%s: %s, without %q:\n%.300s", c.path, response.Status, c.text, body)
		}
	}
}

func TestInChromium(t *testing.T) {
	testenv.Need(t, "chromium")
	chromium, _ := exec.LookPath("chromium")
	env := os.Environ()
	// The older total is 12,973, of which 8,642 are gone.
	root := serve(t, strings.NewReplacer("4321", "12963", "4331", "12973").Replace(file))
	for path, wanted := range map[string][]string{
		// The boxes are made by the page's script.
		"/":          {`class="boxbg`, `>main</div>`, `&lt;Shape as Area&gt;::of</div>`, `right">-8642 (-66.6%)</div>`, "<title>app.out against its baseline: 12,973 → 4,331 (-66.6%) instructions in all<"},
		"/ui/source": {`&lt;i&gt;hot&lt;/i&gt;`, `-8642`},
	} {
		cmd := exec.CommandContext(t.Context(), chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
			"--user-data-dir="+t.TempDir(), "--dump-dom", root+path)
		cmd.Env = env
		page, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range wanted {
			if !strings.Contains(string(page), text) {
				t.Errorf("%s lacks %s", path, text)
			}
		}
	}
}

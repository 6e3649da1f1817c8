// Package viewer serves pprof's web interface for one profile, on loopback.
package viewer

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"github.com/google/pprof/driver"
	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/assembly"
)

// Listen opens a port on loopback. Port 0 is any free one.
func Listen(port int) (net.Listener, error) {
	l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, fmt.Errorf("%w\nChoose another --port, or leave it out for a free one", err)
	}
	return l, nil
}

// URL returns the address of the flame graph.
func URL(l net.Listener) string { return "http://" + l.Addr().String() + "/ui/flamegraph" }

// Serve serves a subject until ctx ends. It calls ready once pages
// can be asked for. pprof keeps its settings in globals, so a program can serve
// only one profile at a time.
func Serve(ctx context.Context, l net.Listener, s *Subject, ready func()) error {
	p := s.profile
	objects := &binaries{Tool: assembly.NewTool(p)}
	return driver.PProf(&driver.Options{
		// With a trim path, pprof does not guess at cutting the paths that locate found.
		Flagset: newFlags("-http="+l.Addr().String(), "-symbolize=none", "-trim_path=/proc/self/cwd", "profile"),
		Fetch:   loaded{p}, Sym: loaded{p}, Obj: objects, UI: quiet{},
		HTTPServer: func(args *driver.HTTPServerArgs) error {
			server := &http.Server{Handler: s.handler(objects.guard(args.Handlers)), ReadHeaderTimeout: time.Minute}
			defer context.AfterFunc(ctx, func() { server.Close() })()
			ready()
			if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	})
}

func (s *Subject) handler(pages map[string]http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A web page could otherwise read sources, by pointing its own name at loopback.
		host := (&url.URL{Host: r.Host}).Hostname()
		if !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "This profile is served to localhost only.", http.StatusForbidden)
			return
		}
		name, inside := strings.CutPrefix(r.URL.Path, "/ui")
		switch {
		case name == "/" || name == "":
			to := url.URL{Path: "/ui/flamegraph", RawQuery: r.URL.RawQuery}
			http.Redirect(w, r, to.String(), http.StatusTemporaryRedirect)
		case !inside || pages[name] == nil:
			http.NotFound(w, r)
		case name == "/graph" && !hasGraphviz():
			http.Error(w, "The graph needs Graphviz (sudo apt-get install graphviz). The flame graph, top, peek and source views work without it.", http.StatusNotImplemented)
		default:
			s.amend(pages[name], w, r)
		}
	}))
}

func hasGraphviz() bool {
	_, err := exec.LookPath("dot")
	return err == nil
}

// loaded gives pprof a profile that needs no fetching and no symbols.
type loaded struct{ p *profile.Profile }

func (l loaded) Fetch(string, time.Duration, time.Duration) (*profile.Profile, string, error) {
	return l.p, "", nil
}

func (loaded) Symbolize(string, driver.MappingSources, *profile.Profile) error { return nil }

// quiet is a UI without a terminal. The pages show pprof's errors themselves.
type quiet struct{}

func (quiet) ReadLine(string) (string, error)     { return "", io.EOF }
func (quiet) Print(...any)                        {}
func (quiet) PrintErr(...any)                     {}
func (quiet) IsTerminal() bool                    { return false }
func (quiet) WantBrowser() bool                   { return false }
func (quiet) SetAutoComplete(func(string) string) {}

// flags gives pprof a command line other than the program's.
type flags struct {
	*flag.FlagSet
	args []string
}

func newFlags(args ...string) flags {
	return flags{flag.NewFlagSet("pprof", flag.ContinueOnError), args}
}

func (f flags) StringList(name, value, usage string) *[]*string {
	return &[]*string{f.String(name, value, usage)}
}

func (flags) ExtraUsage() string   { return "" }
func (flags) AddExtraUsage(string) {}

func (f flags) Parse(func()) []string {
	if f.FlagSet.Parse(f.args) != nil {
		return nil
	}
	return f.Args()
}

package gotool

import (
	"context"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/worker/kit"
)

const ownModule = "github.com/attrib/attrib"

// withKit returns the request with a go.mod that finds the Go kit under its own
// import path, in the cache. So a copy of one of attrib's examples builds wherever
// it lies, in another module or in none. The project's files stay as they are.
func (r Request) withKit(ctx context.Context, tc Toolchain) (Request, error) {
	contents := map[string][]byte{"go.mod": []byte("module " + ownModule + "\n\ngo 1.21\n")}
	key := []string{"go kit module"}
	sources := kit.Files("go")
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		contents["worker/kit/attrib/"+name] = sources[name]
		key = append(key, name, string(sources[name]))
	}
	kitDir, err := cache.Files(cache.Key(key...), func() (map[string][]byte, error) { return contents, nil })
	if err != nil {
		return r, err
	}
	out, err := r.goCommand(ctx, "env", "GOMOD")
	if err != nil {
		return r, err
	}
	path := strings.TrimSpace(string(out))
	var text []byte
	if path == os.DevNull {
		language := strings.TrimPrefix(version.Lang(tc["GOVERSION"]), "go")
		text = []byte("module suite\n\ngo " + language + "\n")
		path, err = filepath.Abs(filepath.Join(r.Dir, "go.mod"))
	} else {
		text, err = os.ReadFile(path)
	}
	r.module = Overlay{path: fmt.Sprintf("%s\nrequire %s v0.0.0\n\nreplace %[2]s => %q\n", text, ownModule, kitDir)}
	return r, err
}

// overlaid runs a go command that sees the overlay, and the request's own go.mod.
func (r Request) overlaid(ctx context.Context, o Overlay, verb string, args ...string) ([]byte, error) {
	all := Overlay{}
	maps.Copy(all, o)
	maps.Copy(all, r.module)
	if len(all) == 0 {
		return r.goCommand(ctx, append([]string{verb}, args...)...)
	}
	index, err := all.write()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(filepath.Dir(index))
	return r.goCommand(ctx, append([]string{verb, "-overlay", index}, args...)...)
}

// resolve returns the request as it can be built, and what its binary is made of.
// If the kit does not help, the error is about the project as it stands.
func (r Request) resolve(ctx context.Context, tc Toolchain) (Request, []Package, error) {
	packages, err := r.Dependencies(ctx)
	if err == nil {
		return r, packages, nil
	}
	lent, lendErr := r.withKit(ctx, tc)
	if lendErr == nil {
		packages, lendErr = lent.Dependencies(ctx)
	}
	if lendErr != nil {
		return r, nil, err
	}
	return lent, packages, nil
}

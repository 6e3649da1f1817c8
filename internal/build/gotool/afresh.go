package gotool

import (
	"context"
	"crypto/rand"
	"maps"
	"path/filepath"
	"strings"
)

// afresh returns a request that compiles again the project's packages that use
// C or assembly. Go's cache knows nothing of the headers that they include from
// other folders, so it would give both sides one object, and those headers would not be seen to be read.
func (r Request) afresh(ctx context.Context) (Request, error) {
	packages, err := r.Dependencies(ctx)
	o := Overlay{}
	maps.Copy(o, r.module)
	for _, p := range packages {
		downloaded := p.Module != nil && p.Module.Version != "" && strings.Contains(p.Dir, "@")
		if len(p.CgoFiles)+len(p.SFiles) > 0 && !p.Standard && !downloaded {
			// Every header in a package's folder is part of its key, though nothing includes it.
			o[filepath.Join(p.Dir, "zz_attrib.h")] = "// " + rand.Text() + "\n"
		}
	}
	r.module = o
	return r, err
}

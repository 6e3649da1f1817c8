package viewer

import (
	"errors"
	"net/http"
	"sync"

	"github.com/google/pprof/driver"

	"github.com/attrib/attrib/internal/trace/assembly"
)

// binaries lets pprof read a profile's binaries, but only for its disassembly. With
// them, its source page would keep the costs of only 25 stretches of code.
type binaries struct {
	*assembly.Tool
	pages    sync.Mutex
	readable bool
}

// Open implements driver.ObjTool.
func (b *binaries) Open(file string, start, limit, offset uint64, symbol string) (driver.ObjFile, error) {
	if !b.readable {
		return nil, errors.ErrUnsupported
	}
	return b.Tool.Open(file, start, limit, offset, symbol)
}

// guard returns the pages, of which the two that ask for binaries take turns.
func (b *binaries) guard(pages map[string]http.Handler) map[string]http.Handler {
	for name, readable := range map[string]bool{"/disasm": true, "/source": false} {
		page := pages[name]
		pages[name] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			b.pages.Lock()
			defer b.pages.Unlock()
			b.readable = readable
			if readable && b.Problem() != nil {
				http.Error(w, "There is no disassembly: "+b.Problem().Error()+".", http.StatusNotImplemented)
				return
			}
			page.ServeHTTP(w, r)
		})
	}
	return pages
}

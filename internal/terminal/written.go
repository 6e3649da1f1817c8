package terminal

import "github.com/attrib/attrib/internal/format"

// Written lists the files that a command wrote.
func (p *Printer) Written(paths []string) {
	for _, path := range paths {
		p.Line("wrote %s", format.Text(path))
	}
}

package show

// Written lists the files that a command wrote.
func (p *Printer) Written(paths []string) {
	for _, path := range paths {
		p.Line("wrote %s", Text(path))
	}
}

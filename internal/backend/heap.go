package backend

// Heap has a Go kit write its runtime's heap profile to a file. It leaves the
// last case prepared, so More goes on with it.
func (s *Session) Heap(path string) error {
	prepared := s.prepared
	err := s.Ask("heap "+path, "heap", nil)
	if err == nil {
		s.prepared = prepared
	}
	return err
}

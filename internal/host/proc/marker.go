package proc

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// RemoveAtExit has the folder that holds a marker file removed when the program
// ends, on Linux even if it is killed. A folder that no longer holds the marker
// stays, since by then it may be another program's.
func RemoveAtExit(marker string) error {
	root, err := scratchRoot()
	if err != nil {
		return err
	}
	return os.Symlink(marker, filepath.Join(root, "marker."+rand.Text()))
}

// RemoveFileAtExit has a file removed when the program ends, on Linux even if it is killed.
func RemoveFileAtExit(path string) error {
	root, err := scratchRoot()
	if err != nil {
		return err
	}
	return os.Symlink(path, filepath.Join(root, "file."+rand.Text()))
}

package viewer

import (
	"os"
	"os/exec"
	"runtime"
)

// OpenBrowser shows url in the user's browser, if there is one. The browser
// is the user's, so it is left running.
func OpenBrowser(url string) {
	var command []string
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		command = []string{browser}
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		command = []string{"xdg-open"}
	default:
		return
	}
	go func() { _ = exec.Command(command[0], append(command[1:], url)...).Run() }()
}

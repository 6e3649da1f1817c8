package gotool

import (
	"context"
	"regexp"
	"strings"
)

// LayoutVariable numbers the code layout of a build that is made only to be timed.
const LayoutVariable = "ATTRIB_LAYOUT"

// Layout returns the number of the request's code layout, or "" for an ordinary build.
func (r Request) Layout() (layout string) {
	for _, entry := range r.Env {
		if value, found := strings.CutPrefix(entry, LayoutVariable+"="); found {
			layout = value
		}
	}
	return layout
}

// ShuffledFlags returns the GOFLAGS that add a layout to the request's own flags.
func (r Request) ShuffledFlags(ctx context.Context, layout string) (string, error) {
	tc, err := r.Toolchain(ctx)
	return shuffled(tc["GOFLAGS"], layout), err
}

var goFlag = regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`)

// shuffled has the linker shuffle the functions. Only the last -ldflags counts, so it repeats the user's.
func shuffled(goflags, layout string) string {
	ldflags := "-ldflags="
	for _, m := range goFlag.FindAllStringSubmatch(goflags, -1) {
		if flag := m[1] + m[2] + m[3]; strings.HasPrefix(strings.TrimLeft(flag, "-"), "ldflags=") {
			ldflags = flag + " "
		}
	}
	quote := `"`
	if strings.Contains(ldflags, quote) {
		quote = "'"
	}
	return strings.TrimSpace(goflags + " " + quote + ldflags + "-randlayout=" + layout + quote)
}

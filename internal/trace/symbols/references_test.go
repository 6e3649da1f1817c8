package symbols

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestUnreferenced(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 code is searched")
	}
	for flags, want := range map[string][]string{
		"-O2":                     {"dead", "dead_loop"},
		"-O0":                     {"dead", "dead_loop"},
		"-O2 -fno-pie -no-pie":    {"dead", "dead_loop"},
		"-O2 -rdynamic":           nil,
		"-O2 -fPIC -shared":       nil,
		"-O2 -ffunction-sections": {"dead", "dead_loop"},
	} {
		object := new(Cache).Open(build(t, "gcc testdata/references.c "+flags))
		var addresses []uint64
		for _, s := range object.symbols() {
			if strings.HasPrefix(s.Name, "dead") || strings.HasPrefix(s.Name, "live") {
				addresses = append(addresses, s.Value+s.Size-1)
			}
		}
		var got []string
		for address := range object.Unreferenced(addresses) {
			got = append(got, object.Symbol(address))
		}
		slices.Sort(got)
		if len(addresses) != 8 || !slices.Equal(got, want) {
			t.Errorf("%s: of %d functions, %v are unreferenced; want %v", flags, len(addresses), got, want)
		}
	}
}

package cargobench

import "testing"

func TestAWorkspaceGivesThePackagesAtAFolder(t *testing.T) {
	w := workspace{Packages: []crate{{Name: "top", Manifest: "/w/Cargo.toml"}, {Name: "a", Manifest: "/w/a/Cargo.toml"}, {Name: "ab", Manifest: "/w/ab/Cargo.toml"}}}
	for dir, want := range map[string]int{"/w": 3, "/w/a": 1, "/w/a/src": 1} {
		if got := w.at(dir); len(got) != want {
			t.Errorf("%s has %v, want %d", dir, got, want)
		}
	}
}

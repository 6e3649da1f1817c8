package release

import "testing"

func TestBefore(t *testing.T) {
	for _, test := range []struct {
		text, release string
		want          bool
	}{
		{"go version go1.9.8 linux/amd64", "1.21", true},
		{"go version go1.21rc1 linux/amd64", "1.21", false},
		{"3.25.0.GIT", "3.25", false},
		{"4.18.0-553.el8", "5.12", true},
		{"6.1.187", "5.12", false},
		{"devel", "1.21", false},
	} {
		if got := Before(test.text, test.release); got != test.want {
			t.Errorf("Before(%q, %q) = %v", test.text, test.release, got)
		}
	}
}

// Package release compares the versions that programs print.
package release

import (
	"regexp"

	"golang.org/x/mod/semver"
)

var majorMinor = regexp.MustCompile(`\d+\.\d+`)

// Before reports whether the first version in a text, such as "go version
// go1.19.8 linux/amd64", is older than a release, such as "1.21". A text without
// one is most likely of a development build, and so is not older.
func Before(text, release string) bool {
	version := "v" + majorMinor.FindString(text)
	return semver.IsValid(version) && semver.Compare(version, "v"+release) < 0
}

package profiles

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"
)

// AgainstPrefix starts the comment that names the other side of a differential profile.
const AgainstPrefix = "difference from "

// callsComment is on the profile of a case, in every version of attrib.
var callsComment = regexp.MustCompile(`(?s)^(.*): totals over ([\d,]+) calls$`)

// TellsCalls reports whether a comment gives the number of calls.
func TellsCalls(comment string) bool { return callsComment.MatchString(comment) }

// An Origin is what a profile's comments say of it. Each part may be empty.
type Origin struct {
	Case    string // with its backend
	Against string
	// Calls is how many calls its costs are over. It is 0 too for a difference whose sides have different numbers.
	Calls int
}

// OriginOf reads a profile's comments.
func OriginOf(p *profile.Profile) (o Origin) {
	var numbers []int
	// In a difference, the newer side's comments come first.
	for _, comment := range slices.Backward(p.Comments) {
		if match := callsComment.FindStringSubmatch(comment); match != nil {
			calls, _ := strconv.Atoi(strings.ReplaceAll(match[2], ",", ""))
			o.Case, numbers = match[1], append(numbers, calls)
		} else if against, found := strings.CutPrefix(comment, AgainstPrefix); found {
			o.Against = against
		}
	}
	if len(slices.Compact(numbers)) == 1 {
		o.Calls = numbers[0]
	}
	return o
}

// Remarks returns the comments that are meant for people.
func Remarks(p *profile.Profile) []string { return without(p.Comments, "#") }

func without(comments []string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(comments), func(comment string) bool { return strings.HasPrefix(comment, prefix) })
}

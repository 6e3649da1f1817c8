package profile_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/attrib/attrib/profile"
)

func ExampleFromCallgrind() {
	// The file names no callers, so hash's 100 are shared by the two calls to it.
	p, err := profile.FromCallgrind(strings.NewReader(`events: Ir
fn=insert
cfn=hash
calls=3 1
1 75
fn=lookup
cfn=hash
calls=1 1
2 25
fn=hash
3 100
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range p.Sample {
		fmt.Println(s.Value[0], s.Location[0].Line[0].Function.Name, "under", s.Location[1].Line[0].Function.Name)
	}
	// p.Write makes a file for go tool pprof.

	// Unordered output:
	// 75 hash under insert
	// 25 hash under lookup
}

func ExampleDiff() {
	was, err := profile.FromCallgrind(strings.NewReader("events: Ir\nfn=parse\n1 100\nfn=print\n2 50\n"))
	if err != nil {
		log.Fatal(err)
	}
	now, err := profile.FromCallgrind(strings.NewReader("events: Ir\nfn=parse\n1 130\nfn=print\n2 50\n"))
	if err != nil {
		log.Fatal(err)
	}
	diff, err := profile.Diff(was, now)
	if err != nil {
		log.Fatal(err)
	}
	change := map[string]int64{}
	for _, s := range diff.Sample {
		change[s.Location[0].Line[0].Function.Name] += s.Value[0]
	}
	fmt.Println(change)
	// Output: map[parse:30 print:0]
}

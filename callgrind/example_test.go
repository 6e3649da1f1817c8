package callgrind_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/attrib/attrib/callgrind"
)

func Example() {
	const file = `events: Ir
fl=(1) app.c
fn=(1) main
10 20
cfn=(2) parse
calls=3 40
+1 600

fn=(2)
40 450
+2 150
`
	r := callgrind.NewReader(strings.NewReader(file))
	var rec callgrind.Record
	var total int64
	for {
		err := r.Read(&rec)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s:%d in %s: %d %s", rec.File, rec.Line, rec.Function.Name, rec.Costs[0], rec.Part.Events[0])
		if rec.Callee != nil {
			fmt.Printf(" in %d calls to %s", rec.Calls, rec.Callee.Name)
		} else {
			total += rec.Costs[0]
		}
		fmt.Println()
	}
	fmt.Println("total:", total)
	// Output:
	// app.c:10 in main: 20 Ir
	// app.c:11 in main: 600 Ir in 3 calls to parse
	// app.c:40 in parse: 450 Ir
	// app.c:42 in parse: 150 Ir
	// total: 620
}

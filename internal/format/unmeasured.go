package format

import (
	"fmt"

	"github.com/attrib/attrib/store"
)

// Unmeasured says in one line which edits no counted call ran, or is "" if there are none.
func Unmeasured(run *store.Run) string {
	switch n := len(run.Unmeasured); n {
	case 0:
		return ""
	case 1:
		return "Not measured: no counted call ran the edited lines of this function."
	default:
		return fmt.Sprintf("Not measured: no counted call ran the edited lines of %s.", Plural(n, "function"))
	}
}

// MostUnmeasured is how many unmeasured functions a summary lists.
const MostUnmeasured = 5

package excerpt

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/attrib/attrib/store"
)

func TestAround(t *testing.T) {
	text := func(file string) (text string) {
		for line := 1; file == "a.c" && line <= 20; line++ {
			text += fmt.Sprintf("\t%d\r\n", line)
		}
		return text
	}
	// Lines 1 and 7 leave a gap of one line, which is filled. Lines 0 and 21 do not exist.
	got := Around(map[string][]int{"a.c": {20, 7, 1, 0, 21, 7}, "gone.c": {3}}, text, func(_ string, line int) bool { return line == 8 })
	want := []store.Excerpt{
		{File: "a.c", Line: 1, Text: []string{"\t1", "\t2", "\t3", "\t4", "\t5", "\t6", "\t7", "\t8", "\t9"}, Edited: []int{8}},
		{File: "a.c", Line: 18, Text: []string{"\t18", "\t19", "\t20"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

package explain

import (
	"slices"
	"testing"
)

func TestUnrunNamesEachFunctionWithAnEditThatDidNotRun(t *testing.T) {
	var statements []Statement
	for function, lines := range map[string][]int{"hot": {1, 2, 3}, "mixed": {10, 11, 13, 15}, "cold": {20, 21}, "old": {30}} {
		for _, line := range lines {
			statements = append(statements, Statement{function, "a.c", line})
		}
	}
	edited := func(_ string, line int) bool { return slices.Contains([]int{1, 2, 3, 10, 13, 15, 21}, line) }
	ran := map[Place]bool{{"a.c", 2}: true, {"a.c", 10}: true, {"a.c", 11}: true}
	if got, want := Unrun(statements, edited, ran), []Statement{{"mixed", "a.c", 13}, {"cold", "a.c", 21}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

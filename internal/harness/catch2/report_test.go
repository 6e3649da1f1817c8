package catch2

import (
	"fmt"
	"slices"
	"testing"
)

const report = `<Catch><TestCase name="a, &quot;b&quot; [c]">
<BenchmarkResults name="fill(64)"/>
<Section name="s"><BenchmarkResults name="x"/></Section>
<Section name="s"><BenchmarkResults name="x"/></Section>
<BenchmarkResults name="utf8"/>
</TestCase><TestCase name="-d"><BenchmarkResults name="v1.2"/></TestCase></Catch>`

func TestParse(t *testing.T) {
	benchmarks, err := parse([]byte(report))
	var got []string
	for _, b := range benchmarks {
		got = append(got, fmt.Sprintf("%s|%v|%s|%d", b.ID, b.Labels, b.Plain[0], b.Options[0]))
	}
	const test, filter = `a, "b" [c]`, `|a\, \"b\" \[c\]|`
	want := []string{
		test + "/fill(64)|map[size:64]" + filter + "0",
		test + "/s/x|map[]" + filter + "1",
		test + "/s/x #2|map[]" + filter + "2",
		test + "/utf8|map[]" + filter + "3",
		`-d/v1.2|map[]|\-d|0`,
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	if _, err := parse([]byte(report[:100])); err == nil {
		t.Error("a report that is cut short was accepted")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(report))
	f.Add([]byte(`<Section></Section><BenchmarkResults/>`))
	f.Fuzz(func(t *testing.T, text []byte) {
		benchmarks, _ := parse(text)
		seen := map[string]bool{}
		for _, b := range benchmarks {
			if seen[b.ID] {
				t.Errorf("two benchmarks are named %q", b.ID)
			}
			seen[b.ID] = true
		}
	})
}

package catch2

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/harness/takeover"
)

// special matches what has a meaning of its own in a test's specification.
var special = regexp.MustCompile(`[\\[\],"~*]|^-`)

// lastNumber matches a size at the end of a name, as in "sort 1000" or "fill(64)".
var lastNumber = regexp.MustCompile(`(?:^|[^\w.])(\d+)[)\]>]?$`)

// parse returns the benchmarks in an XML report. An id is the names of the
// test case, any sections and the benchmark, joined by slashes.
func parse(report []byte) ([]takeover.Benchmark, error) {
	var benchmarks []takeover.Benchmark
	var path []string
	place := 0
	// What a test prints is in the report, and may be any bytes.
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(report, []byte("?"))))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return takeover.Numbered(benchmarks), nil
		}
		if err != nil {
			return nil, err
		}
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "TestCase":
				path, place = []string{nameOf(element)}, 0
			case "Section":
				path = append(path, nameOf(element))
			case "BenchmarkResults":
				if len(path) == 0 {
					return nil, errors.New("a benchmark is outside any test case")
				}
				benchmarks = append(benchmarks, benchmark(path, nameOf(element), place))
				place++
			}
		case xml.EndElement:
			if element.Name.Local == "Section" && len(path) > 0 {
				path = path[:len(path)-1]
			}
		}
	}
}

func nameOf(element xml.StartElement) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == "name" {
			return attribute.Value
		}
	}
	return ""
}

func benchmark(path []string, name string, place int) takeover.Benchmark {
	b := takeover.Benchmark{
		ID:      strings.Join(path, "/") + "/" + name,
		Plain:   []string{special.ReplaceAllString(path[0], `\$0`)},
		Options: [3]int64{int64(place)},
	}
	b.Args = slices.Concat(b.Plain, quickly)
	if size := lastNumber.FindStringSubmatch(name); size != nil {
		b.Labels = map[string]string{"size": size[1]}
	}
	return b
}

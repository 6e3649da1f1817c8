// Package format words figures, names and comparisons, alike for the terminal,
// Markdown and HTML. It prints nothing, and decides nothing.
package format

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Missing stands for a figure that was not measured.
const Missing = "–"

// Count writes a count with thousands separators, and with up to two decimals
// if it is fractional. A count that is not zero never shows as zero.
func Count(v float64) string {
	if v != 0 && math.Abs(v) < 0.005 {
		return fmt.Sprintf("%.2g", v)
	}
	return humanize.Commaf(math.Round(v*100)/100 + 0)
}

// Signed is Count with a plus sign before a rise.
func Signed(v float64) string {
	if v > 0 {
		return "+" + Count(v)
	}
	return Count(v)
}

// Share writes a fraction of a whole as a percentage.
func Share(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// Change writes a relative change, with as many decimals as it takes to tell
// it from none.
func Change(fraction float64) string {
	if fraction == 0 {
		return "0%"
	}
	percent := 100 * fraction
	decimals := max(1, int(-math.Floor(math.Log10(math.Abs(percent)))))
	return fmt.Sprintf("%+.*f%%", min(decimals, 9), percent)
}

// TimeUnit returns the unit in which ns reads best, and its size in ns.
func TimeUnit(ns float64) (name string, size float64) {
	switch ns = math.Abs(ns); {
	case ns >= 1e9:
		return "s", 1e9
	case ns >= 1e6:
		return "ms", 1e6
	case ns >= 1e3:
		return "µs", 1e3
	}
	return "ns", 1
}

// Time writes a duration given in nanoseconds.
func Time(ns float64) string {
	name, size := TimeUnit(ns)
	return fmt.Sprintf("%.2f %s", ns/size, name)
}

// TimeSpread writes a duration and its spread in one unit.
func TimeSpread(ns, spread float64) string {
	name, size := TimeUnit(ns)
	return fmt.Sprintf("%.2f ± %.2f %s", ns/size, spread/size, name)
}

// Plural writes "1 case" or "2 cases".
func Plural(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

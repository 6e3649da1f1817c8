package format

import (
	"math"
	"strings"
)

// SparkWidth is the most cells in a sparkline.
const SparkWidth = 60

const (
	sparkGap = '·' // a cell without a figure
	// A course without a finding is drawn on a scale of at least this share of its size, so that noise looks flat.
	quietScale = 0.08
)

var sparkBars = []rune("▁▂▃▄▅▆▇█")

// SparkCell returns the cell of a sparkline that shows the i'th of n points.
func SparkCell(i, n int) int { return i * min(n, SparkWidth) / n }

// Sparkline draws points from their lowest to their highest. Where several share a
// cell, it shows the one furthest from the cell before, so that no spike is lost.
func Sparkline(points []Point, quiet bool) string {
	low, high := math.Inf(1), math.Inf(-1)
	cells := make([][]float64, min(len(points), SparkWidth))
	for i, point := range points {
		if point.Measured {
			low, high = min(low, point.Value), max(high, point.Value)
			cell := SparkCell(i, len(points))
			cells[cell] = append(cells[cell], point.Value)
		}
	}
	scale := high - low
	if quiet {
		scale = max(scale, quietScale*high)
	}
	var line strings.Builder
	shown := math.NaN()
	for _, values := range cells {
		if len(values) == 0 {
			line.WriteRune(sparkGap)
			continue
		}
		shown = furthest(values, shown)
		bar := 0
		if scale > 0 {
			bar = int(math.Round((shown - low) / scale * float64(len(sparkBars)-1)))
		}
		line.WriteRune(sparkBars[bar])
	}
	return line.String()
}

// furthest returns the value that is furthest from another, or the first if that is NaN.
func furthest(values []float64, from float64) float64 {
	best := values[0]
	for _, value := range values {
		if math.Abs(value-from) > math.Abs(best-from) {
			best = value
		}
	}
	return best
}

package report

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/attrib/attrib/internal/format"
)

// A chart is as wide as a phone, so that its text need not shrink there.
const chartWidth = 330

// Okabe and Ito's colours, which the colour-blind can tell apart.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

func colour(series int) color.RGBA { return palette[series%len(palette)] }

// A key is one entry of a chart's legend.
type key struct{ Name, Colour string }

// Legend is for the page's template.
func (c *chart) Legend() []key {
	var keys []key
	for i, s := range c.series {
		if rgb := colour(i); len(s.marks) > 0 && s.name != "" && len(c.series) > 1 {
			keys = append(keys, key{s.name, fmt.Sprintf("#%02x%02x%02x", rgb.R, rgb.G, rgb.B)})
		}
	}
	return keys
}

// SVG draws the chart, for the page's template. The style sheet finds the greys
// by their values, and replaces them in a dark page.
func (c *chart) SVG() (template.HTML, error) {
	p := plot.New()
	p.BackgroundColor = nil
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Tick.Label.Font.Variant, a.Tick.Label.Font.Size = "Sans", 10
		a.Label.TextStyle.Font.Variant, a.Label.TextStyle.Font.Size = "Sans", 10
		a.Color, a.Tick.Color = color.Gray{0xaa}, color.Gray{0xaa}
	}
	height := vg.Length(150)
	if c.drift == nil {
		height = c.plotRows(p)
	} else if err := c.plotDrift(p); err != nil {
		return "", err
	}
	canvas := vgsvg.New(chartWidth, height)
	p.Draw(draw.Crop(draw.New(canvas), 6, -6, 2, -4))
	var svg strings.Builder
	_, err := canvas.WriteTo(&svg)
	// The canvas has escaped all text.
	return template.HTML(svg.String()[strings.Index(svg.String(), "<svg"):]), err
}

func (c *chart) plotDrift(p *plot.Plot) error {
	var points plotter.XYs
	unit, size := format.TimeUnit(slices.Min(c.drift))
	for i, median := range c.drift {
		points = append(points, plotter.XY{X: float64(i + 1), Y: median / size})
	}
	line, dots, err := plotter.NewLinePoints(points)
	if err != nil {
		return err
	}
	line.Color, dots.Color, dots.Shape = colour(0), colour(0), draw.CircleGlyph{}
	p.Add(line, dots)
	p.Y.Label.Text = unit
	margin := 0.02*math.Abs(p.Y.Max) + 1e-9
	p.Y.Min, p.Y.Max = p.Y.Min-margin, p.Y.Max+margin
	var ticks plot.ConstantTicks
	for _, value := range roundValues(p.Y.Min, p.Y.Max) {
		ticks = append(ticks, plot.Tick{Value: value, Label: fmt.Sprintf("%.5g", value)})
	}
	p.Y.Tick.Marker = ticks
	p.X.Tick.Marker = plot.ConstantTicks{{Value: 1, Label: "start"}, {Value: float64(len(points)), Label: "end"}}
	return nil
}

func (c *chart) plotRows(p *plot.Plot) (height vg.Length) {
	var names plot.ConstantTicks
	for i, name := range c.rows {
		// The end of a name, with the size, often tells the rows apart.
		if runes := []rune(format.Text(name)); len(runes) > 26 {
			name = string(runes[:13]) + "…" + string(runes[len(runes)-12:])
		}
		names = append(names, plot.Tick{Value: -float64(i), Label: format.Text(name)})
	}
	p.Add(c)
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Width = names, 0, 0
	// The reader's font may be wider than the one that gonum measures, so the
	// style sheet finds the names by their colour, and hangs them by their ends.
	p.Y.Tick.Label.XAlign, p.Y.Tick.Label.Color = draw.XLeft, color.Gray{0x11}
	p.Y.Min, p.Y.Max = 0.5-float64(len(c.rows)), 0.5
	margin := max(0.002, 0.05*math.Log(c.high/c.low))
	p.X.Min, p.X.Max = c.low/math.Exp(margin), c.high*math.Exp(margin)
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, c.axis
	return vg.Length(30 + max(14, 5*len(c.Legend())+3)*len(c.rows))
}

// Plot implements plot.Plotter.
func (c *chart) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&canvas)
	for row := 0.0; int(row) < len(c.rows); row += 2 {
		top, bottom := y(0.5-row), y(-0.5-row)
		canvas.FillPolygon(color.Gray{0xf4}, []vg.Point{{X: canvas.Min.X, Y: top}, {X: canvas.Max.X, Y: top}, {X: canvas.Max.X, Y: bottom}, {X: canvas.Min.X, Y: bottom}})
	}
	upright := func(at float64, shade uint8) {
		canvas.StrokeLine2(draw.LineStyle{Color: color.Gray{shade}, Width: 0.7}, x(at), canvas.Min.Y, x(at), canvas.Max.Y)
	}
	for _, tick := range c.axis.Ticks(p.X.Min, p.X.Max) {
		upright(tick.Value, 0xdd)
	}
	if c.axis == ratioAxis || c.axis == changeAxis {
		upright(1, 0x44)
	}
	lanes, lane := float64(max(1, len(c.Legend()))), 0.0
	for i, s := range c.series {
		for _, m := range s.marks {
			at := y(-float64(m.row) + 0.8*(0.5-(lane+0.5)/lanes))
			if m.min < m.lo || m.max > m.hi {
				canvas.StrokeLine2(draw.LineStyle{Color: colour(i), Width: 0.6}, x(m.min), at, x(m.max), at)
			}
			if m.lo < m.hi {
				canvas.StrokeLine2(draw.LineStyle{Color: colour(i), Width: 2.2}, x(m.lo), at, x(m.hi), at)
			}
			canvas.DrawGlyph(draw.GlyphStyle{Color: colour(i), Radius: 2.4, Shape: draw.CircleGlyph{}}, vg.Point{X: x(m.at), Y: at})
		}
		if len(s.marks) > 0 {
			lane++
		}
	}
}

// roundValues returns up to five multiples of a round step. gonum's own ticks
// can pass over zero, and round their labels to other values than they mark.
func roundValues(low, high float64) []float64 {
	power := math.Pow(10, math.Floor(math.Log10((high-low)/4.5)))
	for _, step := range []float64{power, 2 * power, 5 * power, 10 * power} {
		if (high-low)/step < 4.6 {
			var values []float64
			for i := range 5 {
				if value := (math.Ceil(low/step) + float64(i)) * step; value <= high {
					values = append(values, value)
				}
			}
			return values
		}
	}
	return nil
}

// Ticks implements plot.Ticker, with as few labels as a phone has room for.
func (a axis) Ticks(low, high float64) []plot.Tick {
	var values []float64
	switch span := math.Log10(high / low); {
	case span < 0.7:
		origin := map[bool]float64{true: 1}[a == changeAxis]
		for _, value := range roundValues(low-origin, high-origin) {
			values = append(values, value+origin)
		}
	case span < 2:
		for power := math.Floor(math.Log10(low)); power < math.Log10(high); power++ {
			values = append(values, math.Pow(10, power), 3*math.Pow(10, power))
		}
	default:
		step := math.Ceil(span / 4)
		for power := step * math.Floor(math.Log10(low)/step); power < math.Log10(high); power += step {
			values = append(values, math.Pow(10, power))
		}
	}
	var ticks []plot.Tick
	for _, value := range values {
		label := fmt.Sprintf("%.4g×", value)
		switch unit, size := format.TimeUnit(value); {
		case a == countAxis:
			label = strings.TrimSpace(humanize.SIWithDigits(value, 3, ""))
		case a == timeAxis:
			label = fmt.Sprintf("%.4g %s", value/size, unit)
		case a == changeAxis && high/low < 5:
			label = strings.Replace(fmt.Sprintf("%+.3g%%", math.Round(1e6*(value-1))/1e4+0), "+0%", "0%", 1)
		}
		if value >= low && value <= high {
			ticks = append(ticks, plot.Tick{Value: value, Label: label})
		}
	}
	return ticks
}

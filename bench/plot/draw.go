package main

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Okabe and Ito's colours, which colour-blind readers can tell apart.
var (
	palette = []color.RGBA{{0, 114, 178, 255}, {86, 180, 233, 255}, {213, 94, 0, 255}, {230, 159, 0, 255}, {204, 121, 167, 255}}
	grey    = color.Gray{Y: 150}
	faint   = draw.LineStyle{Color: color.Gray{Y: 228}, Width: 0.5}
)

func init() { plot.DefaultFont.Variant = "Sans" }

// A quantity is what goes on the vertical axis. It is zero for an entry that has none.
type quantity struct {
	of      func(entry) float64
	isRatio bool
}

var (
	times  = quantity{of: func(e entry) float64 { return e.Median }}
	ratios = quantity{of: func(e entry) float64 { return e.Ratio }, isRatio: true}
)

const ratioLabel = "best peer over gorun"

func (q quantity) points(results []result, name string) (points plotter.XYs) {
	for _, r := range results {
		for _, e := range r.Entries {
			if e.Name == name && q.of(e) > 0 {
				points = append(points, plotter.XY{X: float64(r.Bytes), Y: q.of(e)})
			}
		}
	}
	return points
}

// drawCurves draws a panel for each case that was run at several sizes.
func drawCurves(path string, group []result, q quantity) error {
	const columns = 4
	var panels []*plot.Plot
	for _, sizes := range groupBy(group, func(r result) string { return r.Case }) {
		slices.SortFunc(sizes, func(a, b result) int { return a.Bytes - b.Bytes })
		p, drawn := plot.New(), false
		for i, name := range entrants(group) {
			points := q.points(sizes, name)
			if len(points) < 2 {
				continue
			}
			line, marks, err := plotter.NewLinePoints(points)
			if err != nil {
				return err
			}
			line.Color = palette[i%len(palette)]
			marks.GlyphStyle = draw.GlyphStyle{Color: line.Color, Radius: 2, Shape: draw.BoxGlyph{}}
			p.Add(line, marks)
			if drawn = true; len(panels)%columns == 0 {
				p.Legend.Add(name, line)
			}
		}
		if !drawn {
			continue
		}
		p.Title.Text = fmt.Sprintf("%s (%s, %d ranks)", sizes[0].Case, sizes[0].Part, sizes[0].Ranks)
		p.Legend.Top, p.Legend.Left, p.Legend.TextStyle.Font.Size = true, true, 9
		p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, byteTicks
		if p.Y.Label.Text = sizes[0].Unit; q.isRatio {
			p.Y.Label.Text = ratioLabel
			p.Add(evenLine(plotter.XY{X: p.X.Min, Y: 1}, plotter.XY{X: p.X.Max, Y: 1}))
		}
		logarithmic(&p.Y)
		p.X.Max *= 1.1 // so that a million bytes reaches the tick at 1 MiB
		panels = append(panels, p)
	}
	if panels == nil {
		return nil
	}
	tiles := draw.Tiles{Rows: (len(panels) + columns - 1) / columns, Cols: min(len(panels), columns), PadX: 12, PadY: 12, PadRight: 12}
	return save(path, vg.Length(260*tiles.Cols), vg.Length(200*tiles.Rows), func(page draw.Canvas) {
		for i, p := range panels {
			p.Draw(tiles.At(page, i%columns, i/columns))
		}
	})
}

// drawSummary draws a row for each of gorun's entrants in each group: a dot a case, and their geometric mean.
func drawSummary(path string, groups [][]result) error {
	var cases, means plotter.XYs
	var rows []plot.Tick
	for _, group := range groups {
		for _, name := range entrants(group) {
			points, y, logSum := ratios.points(group, name), -float64(len(rows)), 0.0
			for _, point := range points {
				cases, logSum = append(cases, plotter.XY{X: point.Y, Y: y}), logSum+math.Log(point.Y)
			}
			if points != nil {
				means = append(means, plotter.XY{X: math.Exp(logSum / float64(len(points))), Y: y})
				rows = append(rows, plot.Tick{Value: y, Label: fmt.Sprintf("%s, %d ranks, %s", group[0].Part, group[0].Ranks, name)})
			}
		}
	}
	if rows == nil {
		return nil
	}
	p := plot.New()
	p.Title.Text = "Each case, and the geometric mean"
	p.Add(evenLine(plotter.XY{X: 1, Y: 0.5}, plotter.XY{X: 1, Y: 0.5 - float64(len(rows))}),
		&plotter.Scatter{XYs: cases, GlyphStyle: draw.GlyphStyle{Color: palette[1], Radius: 1.5, Shape: draw.BoxGlyph{}}},
		&plotter.Scatter{XYs: means, GlyphStyle: draw.GlyphStyle{Color: palette[0], Radius: 4, Shape: draw.CircleGlyph{}}})
	p.Y.Tick.Marker = plot.ConstantTicks(rows)
	logarithmic(&p.X)
	return save(path, 640, vg.Length(80+14*len(rows)), func(page draw.Canvas) {
		p.Draw(captioned(page, ratioLabel+" (right of the line, gorun wins)"))
	})
}

// captioned writes at the foot of a page, and returns the rest. An axis's own label would take
// half its length from the width of the plot.
func captioned(page draw.Canvas, caption string) draw.Canvas {
	style := plot.New().X.Label.TextStyle
	page.FillText(style, vg.Point{X: page.Center().X, Y: page.Min.Y + 2}, caption)
	return draw.Crop(page, 0, 0, 20, 0)
}

func evenLine(from, to plotter.XY) *plotter.Line {
	return &plotter.Line{XYs: plotter.XYs{from, to}, LineStyle: draw.LineStyle{Color: grey, Width: 1, Dashes: []vg.Length{3, 3}}}
}

var byteTicks = plot.ConstantTicks{
	{Value: 8, Label: "8 B"}, {Value: 1 << 10, Label: "1 KiB"}, {Value: 32 << 10, Label: "32 KiB"},
	{Value: 1 << 20, Label: "1 MiB"}, {Value: 64 << 20, Label: "64 MiB"},
}

// logarithmic gives an axis a margin, and ticks at round numbers.
func logarithmic(axis *plot.Axis) {
	axis.Min, axis.Max, axis.Scale = axis.Min/1.3, axis.Max*1.3, plot.LogScale{}
	var ticks plot.ConstantTicks
	digits := []float64{1, 2, 5}
	if axis.Max/axis.Min < 10 {
		digits = []float64{1, 1.5, 2, 3, 5, 7}
	}
	for power := -4; power < 10; power++ {
		for _, digit := range digits {
			tick := plot.Tick{Value: digit * math.Pow10(power)}
			if digit == 1 || axis.Max/axis.Min < 300 {
				tick.Label = strconv.FormatFloat(tick.Value, 'f', -1, 32)
			}
			if axis.Min <= tick.Value && tick.Value <= axis.Max {
				ticks = append(ticks, tick)
			}
		}
	}
	axis.Tick.Marker = ticks
}

func save(path string, width, height vg.Length, paint func(draw.Canvas)) error {
	image := vgsvg.New(width, height)
	page := draw.New(image)
	page.SetColor(color.White) // for pages with a dark theme
	page.Fill(page.Path())
	const margin = 8
	paint(draw.Crop(page, margin, -margin, margin, -margin))
	var encoded bytes.Buffer
	if _, err := image.WriteTo(&encoded); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}

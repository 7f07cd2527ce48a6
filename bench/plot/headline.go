package main

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var headlineMarks = []draw.GlyphStyle{
	{Color: palette[0], Radius: 3.5, Shape: draw.CircleGlyph{}},
	{Color: palette[3], Radius: 3.5, Shape: draw.PyramidGlyph{}},
}

// drawHeadline draws a panel for each number of ranks, with a row for each case.
func drawHeadline(path string, groups [][]result, cpus int) error {
	if len(groups) == 0 {
		return nil
	}
	rows, lowest, highest := 0, 0.5, 4.0
	panels := make([]*plot.Plot, len(groups))
	for i, group := range groups {
		panels[i] = headlinePanel(group, cpus)
		rows, lowest, highest = max(rows, len(group)), min(lowest, panels[i].X.Min), max(highest, panels[i].X.Max)
	}
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 16}
	return save(path, vg.Length(350*len(panels)), vg.Length(100+12*rows), func(page draw.Canvas) {
		page = captioned(page, "times as fast as the best of Open MPI and MPICH")
		for i, p := range panels {
			p.X.Min, p.X.Max = lowest, highest
			logarithmic(&p.X)
			p.Draw(tiles.At(page, i, 0))
		}
	})
}

func headlinePanel(group []result, cpus int) *plot.Plot {
	p := plot.New()
	p.Title.Text = fmt.Sprintf("%d ranks on %d CPUs", group[0].Ranks, cpus)
	var ticks plot.ConstantTicks
	for row, r := range group {
		ticks = append(ticks, plot.Tick{Value: -float64(row), Label: r.Case + " " + inUnits(r.Bytes)})
	}
	p.Y.Tick.Marker = ticks
	p.Add(&plotter.Grid{Horizontal: faint, Vertical: faint},
		evenLine(plotter.XY{X: 1, Y: 0.7}, plotter.XY{X: 1, Y: 0.3 - float64(len(group))}))

	drawn, separator := 0, "\ngeometric mean: "
	for _, name := range entrants(group) {
		var points plotter.XYs
		var logSum float64
		for row := range group {
			for _, point := range ratios.points(group[row:row+1], name) {
				points, logSum = append(points, plotter.XY{X: point.Y, Y: -float64(row)}), logSum+math.Log(point.Y)
			}
		}
		if points == nil {
			continue
		}
		marks := &plotter.Scatter{XYs: points, GlyphStyle: headlineMarks[drawn%len(headlineMarks)]}
		p.Add(marks)
		p.Legend.Add(name, marks)
		p.Title.Text += fmt.Sprintf("%s%s %.2f", separator, name, math.Exp(logSum/float64(len(points))))
		drawn, separator = drawn+1, ", "
	}
	p.Title.Padding, p.Legend.Top, p.Legend.TextStyle.Font.Size = 6, true, 10
	return p
}

func inUnits(bytes int) string {
	switch {
	case bytes%(1<<20) == 0:
		return fmt.Sprint(bytes>>20, " MiB")
	case bytes%(1<<10) == 0:
		return fmt.Sprint(bytes>>10, " KiB")
	}
	return fmt.Sprint(bytes, " B")
}

package training

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

// The picture's size, and the plot's edges within it.
const (
	chartWidth, chartHeight = 720, 460
	plotLeft, plotRight     = 70, 690
	plotTop, plotBottom     = 76, 400
)

// chart draws accuracy kept, in percent from low to high, against cost.
type chart struct {
	bytes.Buffer
	low, high, step float64
}

// SVG draws the three routers' curves, and marks what each quality gives.
func (r *Report) SVG() []byte {
	c := newChart(slices.Concat(r.Curves.Learned, r.Curves.Tiers, r.Curves.Random))
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#222" role="img">`+"\n", chartWidth, chartHeight)
	fmt.Fprintf(c, "<title>Accuracy against cost</title>\n"+`<rect width="%d" height="%d" fill="#fff"/>`+"\n", chartWidth, chartHeight)
	c.text(plotLeft, 26, `font-size="16" font-weight="bold"`, "Accuracy against cost: "+r.title())
	c.text(plotLeft, 45, `fill="#555"`, r.pricing()+".")
	if r.Seen > 0 {
		c.text(plotLeft, 63, `fill="#b00020"`, "Warning: "+r.seenWarning()+".")
	}
	c.axes()
	c.curve(r.Curves.Random, 2, `stroke="#777" stroke-dasharray="2 4"`, "random, APGR 0.50")
	c.curve(r.Curves.Tiers, 1, `stroke="#d55e00" stroke-dasharray="7 3"`, fmt.Sprintf("tiers, APGR %.2f", r.Pooled.APGR.Tiers))
	c.curve(r.Curves.Learned, 0, `stroke="#0072b2"`, fmt.Sprintf("learned, APGR %.2f", r.Pooled.APGR.Learned))
	c.marks(r.Qualities)
	c.WriteString("</svg>\n")
	return c.Bytes()
}

func newChart(points Curve) *chart {
	const mostSteps = 8
	kept := column(points, func(p Point) float64 { return 100 * p.Kept })
	low, high, step := slices.Min(kept), slices.Max(kept), 1.0
	for i := 0; (high-low)/step > mostSteps; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	return &chart{low: step * math.Floor(low/step), high: step * math.Ceil(high/step), step: step}
}

func (c *chart) place(p Point) (x, y float64) {
	return plotRight - p.Saving*(plotRight-plotLeft), plotBottom - (100*p.Kept-c.low)/(c.high-c.low)*(plotBottom-plotTop)
}

func (c *chart) text(x, y float64, style, label string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" %s>%s</text>`+"\n", x, y, style, html.EscapeString(label))
}

func (c *chart) axes() {
	const middle = `text-anchor="middle"`
	for kept := c.low; kept <= c.high; kept += c.step {
		_, y := c.place(Point{Kept: kept / 100})
		fmt.Fprintf(c, `<path d="M%d %.1fH%d" stroke="#e3e3e3"/>`+"\n", plotLeft, y, plotRight)
		c.text(plotLeft-8, y+4, `text-anchor="end"`, fmt.Sprintf("%g%%", kept))
	}
	for cost := 0.0; cost <= 100; cost += 20 {
		x, _ := c.place(Point{Saving: 1 - cost/100})
		fmt.Fprintf(c, `<path d="M%.1f %dV%d" stroke="#e3e3e3"/>`+"\n", x, plotTop, plotBottom)
		c.text(x, plotBottom+20, middle, fmt.Sprintf("%g%%", cost))
	}
	c.text((plotLeft+plotRight)/2, plotBottom+44, middle, "Cost, as a share of the strong model's")
	c.text(-(plotTop+plotBottom)/2, 18, middle+` transform="rotate(-90)"`, "Accuracy, as a share of the strong model's")
}

// curve draws a line, and its entry in that row of the legend.
func (c *chart) curve(points Curve, row float64, stroke, label string) {
	const legendLeft = plotRight - 180
	legendY := plotBottom - 60 + 20*row
	fmt.Fprintf(c, `<path fill="none" stroke-width="2" %s d="M%d %.0fh30M`, stroke, legendLeft, legendY)
	for _, p := range points {
		x, y := c.place(p)
		fmt.Fprintf(c, " %.1f %.1f", x, y)
	}
	c.WriteString("\"/>\n")
	c.text(legendLeft+38, legendY+4, "", label)
}

// marks labels each quality's point, unless it would cover the last one.
func (c *chart) marks(qualities []QualityReport) {
	const labelWidth = 30
	lastX := math.Inf(-1)
	for _, q := range qualities {
		if x, y := c.place(q.Point); x-lastX > labelWidth {
			fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="4" fill="#0072b2"/>`+"\n", x, y)
			c.text(x-4, y-8, `text-anchor="end" fill="#0072b2"`, fmt.Sprintf("quality %.2f", q.Quality))
			lastX = x
		}
	}
}

package report

import (
	"strings"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

func TestPairedGridsAreBothShownWithTheirCrystals(t *testing.T) {
	grid := func(angle float64) *centring.Grid {
		return &centring.Grid{Columns: 2, Rows: 2, Angle: &angle, Origin: centring.Motors{"x": 10}, ColumnStep: centring.Motors{"x": 0.25}}
	}
	crystals := []centring.Crystal{{
		CentreOfMass: [2]float64{1.5, 1.25}, BoundingBox: [2][2]int{{1, 0}, {2, 2}}, BestCell: [2]int{1, 1}, BestFrame: 3, Total: 1200, Motors: centring.Motors{"x": 10.25},
	}}
	run := summary.Summary{State: summary.State{Live: true}, Series: []summary.Series{
		{ID: 1, Grid: grid(45)},
		{ID: 2, Grid: grid(10), Crystals: crystals},
		{ID: 3, Grid: grid(100), Crystals: crystals, PairedWith: 2, Crystals3D: []centring.Position{
			{CentreOfMass: [3]float64{1.5, 1.25, 0.75}, Total: 2400, Motors: centring.Motors{"x": 10.25, "z": -3}},
		}},
	}}
	r := New(Options{Summary: func() summary.Summary { return run }, Map: func(int) (centring.Map, bool) {
		return centring.Map{Columns: 2, Rows: 2, Step: 1, Scores: []int64{0, 300, 0, 900}, Frames: []int{0, 1, 2, 3}}, true
	}})
	r.Add(Frame{Series: "3", SeriesID: 3})
	page := pageOf(t, r)
	expectAll(t, page, "Grid scan at 10°: series 2", "Grid scan at 100°: series 3", "best: frame 3, column 1, row 1, x 10.25",
		`<rect x="1" y="0" width="1" height="2"/>`, `d="M1.500 1.250h0"`, "<td>1.50, 1.25</td><td>1 × 2</td><td>1,200</td>",
		"<td>1 and 1</td><td>1.50, 1.25, 0.75</td><td>2,400</td><td>10.25</td><td>-3</td>")
	if strings.Contains(page, "at 45°") {
		t.Error("the page shows the grid of another sample")
	}
	expectAll(t, fetch(r.Handler(), "/scans/1").Body.String(), "Grid scan at 45°: series 1", `id="map-1"`)
	if text := fetch(r.Handler(), "/scans/x").Body.String(); strings.TrimSpace(text) != "" {
		t.Errorf("no series has the grid %s", text)
	}
}

func TestHotPixelsAreThoseOfTheLatestSeriesThatCanTell(t *testing.T) {
	var many []summary.HotPixel
	for x := range 130 {
		many = append(many, summary.HotPixel{X: x, Y: 7})
	}
	pageWith := func(series ...summary.Series) string {
		return pageOf(t, New(Options{Summary: func() summary.Summary { return summary.Summary{Series: series} }}))
	}
	page := pageWith(summary.Series{ID: 1, HotPixels: many[120:]}, summary.Series{ID: 2, HotPixels: many}, summary.Series{ID: 3})
	if expectAll(t, page, "of series 2", "leaves them out", ">x 99, y 7<", "and 30 more"); strings.Count(page, ", y 7<") != 100 {
		t.Errorf("%d hot pixels are listed", strings.Count(page, ", y 7<"))
	}
	expectAll(t, pageWith(summary.Series{ID: 1, HotPixels: many}, summary.Series{ID: 2, HotPixels: many[:0]}), "None was found")
	if strings.Contains(pageWith(summary.Series{ID: 1}), "Hot pixels") {
		t.Error("the page speaks of hot pixels that were not looked for")
	}
}

func TestLostFramesAreListedWithinALimit(t *testing.T) {
	losses := []summary.Loss{{First: 3, Last: 4, Status: "missing", Cause: "never sent"}}
	for i := range 150 {
		losses = append(losses, summary.Loss{First: 10 + 2*i, Last: 10 + 2*i, Status: "damaged", Cause: "bad block"})
	}
	run := summary.Summary{Series: []summary.Series{{ID: 1, Frames: summary.Counts{Total: 5000, OK: 4000}, Lost: losses}}}
	page := pageOf(t, New(Options{Summary: func() summary.Summary { return run }}))
	// The hundred rows hold 101 frames.
	if expectAll(t, page, ">3–4<", "never sent", ">206<", "and 899 more"); strings.Count(page, "bad block") != 99 {
		t.Errorf("%d damaged frames are listed", strings.Count(page, "bad block"))
	}
}

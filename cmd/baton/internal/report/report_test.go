package report

import (
	"fmt"
	"image"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

func pageOf(t *testing.T, r *Report) string {
	t.Helper()
	page, err := r.Page()
	if err != nil {
		t.Fatal(err)
	}
	if text := string(page); strings.Contains(text, "NaN ") || strings.Contains(text, `"NaN`) || strings.Contains(text, "ZgotmplZ") {
		t.Error("the page holds a value that could not be drawn")
	}
	return string(page)
}

func expectAll(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

var manySpots = make([]detector.Spot, 5000)

func found(spots int) *detector.SpotList {
	return &detector.SpotList{Spots: manySpots[:spots], Hit: spots >= 16}
}

// scanned returns the report of one grid scan.
func scanned(grid centring.Grid, frames int, frameAt func(number int) Frame) *Report {
	scan := centring.NewScan(grid)
	var run summary.Summary
	r := New(Options{Summary: func() summary.Summary { return run }, Map: func(int) (centring.Map, bool) { return scan.Map(256), true }})
	for number := range frames {
		f := frameAt(number)
		f.Number, f.SeriesID = number, 1
		r.Add(f)
		scan.Add(centring.Sample{Frame: number, Index: number, Score: int64(len(f.Spots.Spots)), Hit: f.Spots.Hit, Lost: f.Lost})
	}
	run.Series = []summary.Series{{ID: 1, Hits: new(0), Grid: new(scan.Grid()), Crystals: scan.Crystals()}}
	return r
}

func millionFrames() *Report {
	return scanned(centring.Grid{Columns: 1000, Snake: true}, 1_000_000, func(number int) Frame {
		if number == 777_010 {
			return Frame{Spots: found(4321), Counts: 1000}
		}
		return Frame{Spots: found(number * number % 1009 % 3), Counts: 1000, Lost: number == 5}
	})
}

func TestAMillionFramesMakeASmallPageThatKeepsTheOneHit(t *testing.T) {
	r := millionFrames()
	saved, live := pageOf(t, r), fetch(r.Handler(), "/").Body.String()
	expectAll(t, live, " 777010:4321 ")
	for _, page := range []string{saved, live} {
		expectAll(t, page, "1,000,000", "1 missing or damaged", "4,321 spots", "best: frame 777010, column 989, row 777", ">5000<")
		if len(page) > 200<<10 {
			t.Errorf("the page has %d bytes", len(page))
		}
	}
}

func TestALargeGridWithNoCrystalNamesItsBestCell(t *testing.T) {
	r := scanned(centring.Grid{Columns: 600}, 1800, func(number int) Frame { return Frame{Spots: found(map[int]int{1401: 9}[number])} })
	expectAll(t, pageOf(t, r), "best: frame 1401, column 201, row 2")
}

func TestBucketsHoldEveryFrameOnce(t *testing.T) {
	for _, frames := range []int{1, 2, maxBuckets, maxBuckets + 1, 2*maxBuckets - 1, 2*maxBuckets + 1, 5001} {
		var line timeline
		for number := range frames {
			line.add(&Frame{Number: 10 + number}, float64(10+number))
		}
		points, next := line.points(0), 10.0
		for _, p := range points {
			if p.low != next || p.y != p.x {
				t.Fatalf("of %d frames, a bucket that should start at %v is %+v", frames, next, p)
			}
			next = p.high + 1
		}
		if next != float64(10+frames) || len(points) > maxBuckets {
			t.Fatalf("of %d frames, %d buckets end at %v", frames, len(points), next)
		}
	}
}

func TestFewFramesOrNoneStillMakeAPage(t *testing.T) {
	r := New(Options{})
	pageOf(t, r)
	r.Add(Frame{Lost: true})
	pageOf(t, r)
	r.Add(Frame{Number: 1, Spots: found(0), Profile: &detector.RadialProfile{Unit: "q", Max: 1, Bins: []detector.Bin{{}}}})
	expectAll(t, pageOf(t, r), `id="spots"`, `id="hits"`, `id="counts"`, `id="profile"`)
	flat := scanned(centring.Grid{Columns: 4}, 2, func(number int) Frame { return Frame{Spots: found(3), Lost: number == 0} })
	expectAll(t, pageOf(t, flat), `id="grid"`, "no position stands out", `3 <i class="scale"></i> 3 spots`)
}

func TestSumsAreCountedInFrames(t *testing.T) {
	r := New(Options{})
	for sum := range 1000 {
		r.Add(Frame{Number: 10 * sum, Summed: 10, Spots: found(sum % 20), Lost: sum == 7})
	}
	expectAll(t, pageOf(t, r), "<dd>10,000</dd>", "10 missing or damaged", "mean of a sum", "mean and range of every 20 frames", "over 500 frames")

	// The axis goes from frame 0 to 199, and each sum is at its middle.
	r = New(Options{})
	r.Add(Frame{Summed: 100, Counts: 5})
	r.Add(Frame{Number: 100, Summed: 100, Counts: 9})
	at := func(frame float64) string { return fmt.Sprintf("%.1f", 48+500*frame/199) }
	expectAll(t, pageOf(t, r), "sums of 100 frames", `<text x="`+at(150)+`" y="166">150<`, `class="line" d="M`+at(49.5)+" ", " "+at(149.5)+" ")
}

func manyRegions(frames int) *Report {
	r := New(Options{})
	figures := make([]sinks.Figure, 40+detector.MaxRegions)
	for i := range figures {
		if figures[i] = (sinks.Figure{Name: fmt.Sprint("other ", i)}); i >= 40 {
			figures[i] = sinks.Figure{Name: fmt.Sprint("r", i, " sum"), Unit: "counts"}
		}
	}
	for number := range frames {
		for i := range figures[:len(figures)-1] {
			figures[i].Value = float64(number * i % 97)
		}
		r.Add(Frame{Number: number, Figures: figures})
	}
	return r
}

func TestEveryRegionIsChartedAmongManyResults(t *testing.T) {
	page := pageOf(t, manyRegions(1001))
	if regions, others := strings.Count(page, `id="region-`), strings.Count(page, `id="result-`); regions != 256 || others != 24 || len(page) > 2<<20 {
		t.Errorf("%d regions and %d other results have charts, in %d bytes", regions, others, len(page))
	}
	expectAll(t, page, "mean and range of every 32 frames")
}

func TestWithoutSpotsNothingSpeaksOfThem(t *testing.T) {
	run := summary.Summary{Series: []summary.Series{{ID: 1}, {ID: 2, Grid: &centring.Grid{Columns: 2, Rows: 1}}}}
	scores := centring.Map{Columns: 2, Rows: 1, Step: 1, Scores: []int64{5, 9}, Frames: []int{0, 1}}
	r := New(Options{Summary: func() summary.Summary { return run }, Map: func(int) (centring.Map, bool) { return scores, true }})
	r.Add(Frame{SeriesID: 2, Counts: 5})
	r.Add(Frame{SeriesID: 2, Number: 1, Counts: 9})
	for _, page := range []string{pageOf(t, r), fetch(r.Handler(), "/").Body.String()} {
		_, body, _ := strings.Cut(page, "<body>")
		if word := regexp.MustCompile(`(?i)\b(spot|hit)s?\b`).FindString(body); word != "" {
			t.Errorf("the page speaks of %q", word)
		}
		expectAll(t, body, "9 counts", "best: frame 1, column 1, row 0")
	}
}

func TestANewSeriesStartsAfreshAndIgnoresTheOldPicture(t *testing.T) {
	r := New(Options{})
	claim, _ := r.Add(Frame{Series: "7", Spots: found(90)})
	if _, best := r.Add(Frame{Series: "8", Spots: found(2)}); !best {
		t.Error("the first frame of a series is not its best")
	}
	r.Show(claim, &Picture{})
	page := pageOf(t, r)
	expectAll(t, page, "series 8", "2 spots")
	if strings.Contains(page, `id="best"`) {
		t.Error("the page shows a frame of the series before")
	}
}

func TestAnyFigureGetsASummaryAndAChart(t *testing.T) {
	r := New(Options{})
	for number, drift := range []float64{1e-9, math.NaN(), 5e-9, math.Inf(1)} {
		r.Add(Frame{Number: 10 * number, Figures: []sinks.Figure{
			{Name: "<drift>", Unit: "m", Help: "How far.", Value: drift}, {Name: "still", Value: 12345}, {Name: "never", Value: math.NaN()},
		}})
	}
	page := pageOf(t, r)
	expectAll(t, page, "<td>&lt;drift&gt;</td><td>m</td><td>2</td><td>3e-09</td><td>1e-09</td><td>5e-09</td>", "How far.",
		"<h2>&lt;drift&gt; (m)", ">4e-09</text>", ">30</text>", "<td>still</td><td></td><td>4</td><td>12,345</td>", "<td>never</td><td></td><td>0</td><td>–</td>")
	if charts := strings.Count(page, `id="result-`); charts != 1 {
		t.Errorf("%d results have charts", charts)
	}
}

func TestFramesThatWereNotSearchedAreNeitherBestNorMisses(t *testing.T) {
	r := New(Options{})
	for number, spots := range []*detector.SpotList{nil, found(20), nil, found(2)} {
		r.Add(Frame{Number: number, Counts: 1000, Spots: spots})
	}
	expectAll(t, pageOf(t, r), "20 spots", "50.0%", "1 of 2")
}

func TestTextStaysText(t *testing.T) {
	const markup = `<img src=x onerror="alert(1)">`
	motors := centring.Motors{markup: 1}
	series := summary.Series{
		ID: 2, Name: markup, Channel: markup, File: markup, Lost: []summary.Loss{{Cause: markup}}, Grid: &centring.Grid{Columns: 2, Rows: 1, Origin: motors},
		Crystals: []centring.Crystal{{Motors: motors}}, PairedWith: 1, Crystals3D: []centring.Position{{Motors: motors}},
	}
	run := summary.Summary{
		State: summary.State{State: summary.Stopped, Reason: markup, Partial: true, Warnings: []string{markup}}, Series: []summary.Series{{ID: 1}, series},
		History: []summary.Note{{Text: markup}}, Changes: []summary.Change{{Patch: map[string]any{markup: markup}}},
	}
	r := New(Options{
		Title: markup, Describe: func() ([]Fact, []string) { return []Fact{{markup, markup}}, []string{markup} },
		Summary: func() summary.Summary { return run },
		Map: func(int) (centring.Map, bool) {
			return centring.Map{Columns: 2, Rows: 1, Step: 1, Scores: []int64{5, 9}, Frames: []int{0, 1}}, true
		},
	})
	for number := range 2 {
		r.Add(Frame{Series: markup, SeriesID: 2, Number: number, Figures: []sinks.Figure{{Name: markup + " sum", Unit: "counts", Help: markup}}})
	}
	for _, page := range []string{pageOf(t, r), fetch(r.Handler(), "/").Body.String()} {
		if strings.Contains(page, "<img") || strings.Count(page, "&lt;img") < 25 {
			t.Errorf("the page is\n%s", page)
		}
	}
}

func TestThePicturesRingsObeyBraggsLaw(t *testing.T) {
	size := image.Pt(200, 200)
	plain := frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 1e-3, PixelY: 1e-3, BeamX: 90, BeamY: 110}
	setup, err := detector.Geometry{}.Place(&frame.Series{Geometry: plain}, size.X, size.Y)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := NewPicture(viewer.Image{Pixels: make([]int32, size.X*size.Y), Size: size}, nil, setup)
	if err != nil || len(picture.view.Rings) != 4 {
		t.Fatalf("%+v, %v", picture, err)
	}
	for _, r := range picture.view.Rings {
		var resolution, x, y float64
		_, err := fmt.Sscanf(r.Label+r.Path, "%g ÅM%g %g", &resolution, &x, &y)
		if want := 100 * math.Tan(2*math.Asin(1/(2*resolution))); err != nil || math.Abs(math.Hypot(x-90, y-110)-want) > 0.2 {
			t.Errorf("%q starts at %v, %v, want a radius of %v: %v", r.Label, x, y, want, err)
		}
	}
}

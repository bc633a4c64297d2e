package report

import (
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/preprocess"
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

func TestAMillionFramesMakeASmallPageThatKeepsTheOneHit(t *testing.T) {
	r := New(Options{Grid: Raster{Columns: 1000, Snake: true}})
	for number := range 1_000_000 {
		f := Frame{Number: number, Spots: found(number % 3), Counts: 1000, Lost: number == 5}
		if number == 777_010 {
			f.Spots = found(4321)
		}
		r.Add(f)
	}
	page := pageOf(t, r)
	expectAll(t, page, "1,000,000", "1 missing or damaged", "4,321 spots", "best: frame 777010, column 989, row 777", ">5000<")
	if len(page) > 200<<10 {
		t.Errorf("the page has %d bytes", len(page))
	}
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
	r := New(Options{Grid: Raster{Columns: 4}})
	pageOf(t, r)
	r.Add(Frame{Lost: true})
	pageOf(t, r)
	r.Add(Frame{Number: 1, Spots: found(0), Profile: &detector.RadialProfile{Unit: "q", Max: 1, Bins: []detector.Bin{{}}}})
	expectAll(t, pageOf(t, r), `id="spots"`, `id="hits"`, `id="counts"`, `id="profile"`, `id="grid"`, "no position stands out")
}

func TestANewSeriesStartsAfreshAndIgnoresTheOldPicture(t *testing.T) {
	r := New(Options{})
	claim, _ := r.Add(Frame{Series: "7", Spots: found(90)})
	if _, best := r.Add(Frame{Series: "8", Spots: found(2)}); !best {
		t.Error("the first frame of a series is not its best")
	}
	r.Show(claim, &Picture{})
	page := pageOf(t, r)
	expectAll(t, page, "series 8", "2 spots", "<td>7</td><td>1</td><td>0</td><td>100.0%</td>")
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
	const markup = `<script>alert("x")</script>`
	r := New(Options{Title: markup, Describe: func() ([]Fact, []string) { return []Fact{{markup, markup}}, []string{markup} }})
	if page := pageOf(t, r); strings.Contains(page, "<script") || strings.Count(page, "&lt;script&gt;") != 5 {
		t.Errorf("the page is\n%s", page)
	}
}

func TestReducingKeepsSinglePixels(t *testing.T) {
	const bad = preprocess.Bad
	got, size := reduce([]int32{1, 9, bad, bad, 3, 2, 0, bad, bad, 4, bad, 5, 0, 0, 7}, image.Pt(5, 3), 2)
	if want := []int32{9, bad, 4, 5, 0, 7}; !slices.Equal(got, want) || size != image.Pt(3, 2) {
		t.Errorf("got %v of %v", got, size)
	}
}

func TestRingsObeyBraggsLaw(t *testing.T) {
	size := image.Pt(2000, 2000)
	plain := frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 1e-4, PixelY: 1e-4, BeamX: 900, BeamY: 1100}
	setup, err := detector.Geometry{}.Place(&frame.Series{Geometry: plain}, size.X, size.Y)
	if err != nil {
		t.Fatal(err)
	}
	r, visible := traceRing(setup, size, 2)
	want := 1000 * math.Tan(2*math.Asin(1.0/4))
	if got := math.Hypot(r.X-900, r.Y-1100); !visible || r.Label != "2 Å" || math.Abs(got-want) > 1 {
		t.Errorf("%q has a radius of %v, want %v", r.Label, got, want)
	}
	if all := rings(setup, size); len(all) != 4 {
		t.Errorf("%d rings", len(all))
	}
}

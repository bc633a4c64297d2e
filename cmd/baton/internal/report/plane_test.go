package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/modules/detector"
)

// profileWith has bins from 0 to 4 in q, each of a weight of 2. NaN makes one empty.
func profileWith(intensities ...float64) *detector.RadialProfile {
	p := &detector.RadialProfile{Unit: detector.UnitQ, Max: 4, Sums: make([]detector.Sums[float64], len(intensities))}
	for i, intensity := range intensities {
		if !math.IsNaN(intensity) {
			p.Sums[i] = detector.Sums[float64]{Signal: 2 * intensity, Variance: 1, Weight: 2, Pixels: 2}
		}
	}
	return p
}

func withCake(p *detector.RadialProfile, cells ...float64) *detector.RadialProfile {
	for _, s := range profileWith(cells...).Sums {
		p.Cake = append(p.Cake, detector.Sums[float32]{Signal: float32(s.Signal), Weight: float32(s.Weight)})
	}
	return p
}

// expectCells asks the live page, by the part of each address that follows cells/.
func expectCells(t *testing.T, r *Report, cells map[string]string) {
	t.Helper()
	handler := r.Handler()
	fetch(handler, "/")
	for address, want := range cells {
		if got := strings.TrimSpace(fetch(handler, "/cells/"+address).Body.String()); got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}

func pictureIn(t *testing.T, page, section string) *image.Paletted {
	t.Helper()
	found := regexp.MustCompile(`(?s)id="` + section + `".*?base64,([^"]*)`).FindStringSubmatch(strings.ReplaceAll(page, "&#43;", "+"))
	if found == nil {
		t.Fatalf("the page has no %s", section)
	}
	data, _ := base64.StdEncoding.DecodeString(found[1])
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return picture.(*image.Paletted)
}

func TestAWaterfallShowsEachFrameAndThoseThatAreLost(t *testing.T) {
	r := New(Options{})
	r.Add(Frame{Number: 10, Lost: true})
	r.Add(Frame{Number: 11, Profile: profileWith(-1, math.NaN())})
	r.Add(Frame{Number: 12})
	r.Add(Frame{Number: 14, Profile: profileWith(0, 3)})
	const least, quarter, greatest = firstShade, firstShade + 63, firstShade + shades - 1
	if got, want := pictureIn(t, pageOf(t, r), "waterfall").Pix, []byte{quarter, greatest, 0, 0, 0, 0, least, 0, lostShade, lostShade}; !bytes.Equal(got, want) {
		t.Errorf("the shades are %v, want %v", got, want)
	}
	const none = "404 page not found"
	expectCells(t, r, map[string]string{
		"waterfall?column=0&y=10": "frame 10 · q 1 Å⁻¹ · lost", "waterfall?column=0&y=11": "frame 11 · q 1 Å⁻¹ · intensity -1",
		"waterfall?column=1&y=11": "frame 11 · q 3 Å⁻¹ · no pixels", "waterfall?column=1&y=12": "frame 12 · q 3 Å⁻¹ · no profile",
		"waterfall?column=2&y=11": none, "waterfall?column=-1&y=11": none, "waterfall?column=0&y=NaN": none, "waterfall?column=0&y=15": none,
		"cake?column=0&y=0": none, "frame-cake?column=0&y=0&frame=1": none,
	})
}

func TestAWaterfallOfAMillionFramesHasTheMeanOfEachRow(t *testing.T) {
	r, p := New(Options{}), profileWith(0, 1)
	for number := range 1_000_000 {
		p.Sums[0].Signal = 2 * float64(number)
		r.Add(Frame{Number: number, Profile: p, Lost: number == 500_000})
	}
	page := pageOf(t, r)
	if rows := pictureIn(t, page, "waterfall").Rect.Dy(); rows != 245 || cap(r.current.waterfall.rows) > 2*maxRows || strings.Count(page, "h8") < 1 {
		t.Errorf("it has %d rows, or no mark of the lost frame", rows)
	}
	expectCells(t, r, map[string]string{
		"waterfall?column=0&y=5000":   "frames 4096–8191 · q 1 Å⁻¹ · intensity 6143.5",
		"waterfall?column=0&y=999999": "frames 999424–999999 · q 1 Å⁻¹ · intensity 999,712",
	})
}

func TestNewSettingsStartAgainOnlyWhatTheyMust(t *testing.T) {
	r := New(Options{})
	r.Add(Frame{Profile: withCake(profileWith(5, 5), 1, 1)})
	subtracted := withCake(profileWith(5, 5), 8, 8)
	subtracted.Background = []detector.Measurement{{Intensity: 7}, {Intensity: 1}}
	r.Add(Frame{Number: 1, Profile: subtracted})
	expectAll(t, pageOf(t, r), "intensity, mean of the frames from 1", ">mean of the frames from 1", ">-2</text>")
	expectCells(t, r, map[string]string{
		"waterfall?column=0&y=0": "frame 0 · q 1 Å⁻¹ · intensity 5", "waterfall?column=0&y=1": "frame 1 · q 1 Å⁻¹ · intensity -2",
		"cake?column=1&y=0": "χ -180° to 180° · q 3 Å⁻¹ · intensity 7",
	})
	r.Add(Frame{Number: 2, Profile: profileWith(1, 2, 3)})
	if page := pageOf(t, r); strings.Contains(page, `id="cake"`) || strings.Contains(page, `id="waterfall"`) {
		t.Error("the page shows the old bins")
	}
}

func TestTheCakeIsTheMeanOfTheSeries(t *testing.T) {
	r := New(Options{})
	for number, cells := range [][]float64{{1, math.NaN(), 0.001, 4}, {2, math.NaN(), 0.003, math.NaN()}} {
		p := withCake(profileWith(1, 1), cells...)
		p.Unit, p.Min, p.Max, p.Log, p.Azimuth = detector.UnitTwoTheta, 1, 16, true, [2]float64{10, 30}
		r.Add(Frame{Number: number, Profile: p})
	}
	expectCells(t, r, map[string]string{
		"cake?column=0&y=15": "χ 10° to 20° · 2θ 2° · intensity 1.5", "cake?column=1&y=15": "χ 10° to 20° · 2θ 8° · no pixels",
		"cake?column=0&y=25": "χ 20° to 30° · 2θ 2° · intensity 0.002", "cake?column=1&y=25": "χ 20° to 30° · 2θ 8° · intensity 4",
	})
	if shades := pictureIn(t, pageOf(t, r), "cake").Pix; shades[0] != firstShade || shades[1] != 255 || shades[3] != awaitedShade {
		t.Errorf("the shades are %v", shades)
	}
}

func TestALogarithmicProfileHasItsDecades(t *testing.T) {
	r, p := New(Options{}), profileWith(200, -1, 0.02)
	p.Unit, p.Min, p.Max, p.Log = detector.UnitD, math.Sqrt(0.1), math.Sqrt(1e5), true // the bins' middles are 1, 10 and 100
	r.Add(Frame{Profile: p})
	// The intensity spans five decades, of 28 units each.
	expectAll(t, pageOf(t, r), "d (Å)", `x="298.0" y="166">10<`, `x="41" y="122.0">0.1<`, `d="M48.0 29.6 m-1`, "M548.0 141.6 m-1", `id="log-intensity" type="checkbox" checked`)
}

func TestAPictureOfFloatsHasContrast(t *testing.T) {
	for _, scale := range []float32{1e-9, 1, 1e30} {
		pixels := make([]float32, 700)
		for i := range pixels {
			pixels[i] = scale * float32(i/350-3)
		}
		pixels[1], pixels[2] = float32(math.NaN()), float32(math.Inf(1))
		got := shade(viewer.FloatImage(pixels, image.Pt(70, 10))).Pix
		if got, want := fmt.Sprint(got[0], got[1], got[2], got[699]), "0 32 33 12"; got != want { // 31 / 2.5
			t.Errorf("at a scale of %g the shades are %s, want %s", scale, got, want)
		}
	}
}

func TestCountsOfFloatsKeepTheirDigits(t *testing.T) {
	r := New(Options{})
	for number, counts := range []float64{-0.001, 0.004, 0.003} {
		r.Add(Frame{Number: number, Counts: counts})
	}
	expectAll(t, pageOf(t, r), "<dd>0.002</dd>", "<dd>1</dd>", "0.004 counts", ">-0.001</text>")
}

func BenchmarkProfiles(b *testing.B) {
	noise := func(count int) (values []float64) {
		random := rand.New(rand.NewPCG(1, 2))
		for range count {
			values = append(values, random.Float64())
		}
		return values
	}
	for name, p := range map[string]*detector.RadialProfile{
		"1000 bins": profileWith(noise(1000)...), "360 sectors": withCake(profileWith(noise(1000)...), noise(360_000)...),
	} {
		r, number := New(Options{}), 0
		b.Run("adding "+name, func(b *testing.B) {
			for ; b.Loop(); number++ {
				r.Add(Frame{Number: number, Profile: p})
			}
		})
		b.Run("drawing "+name, func(b *testing.B) {
			for b.Loop() {
				page, err := r.Page()
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(len(page)), "bytes")
			}
		})
	}
}

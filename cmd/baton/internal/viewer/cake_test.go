package viewer_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestAProfileHasItsAxisErrorsAndCake(t *testing.T) {
	profile := detector.RadialProfile{
		Unit: "r", Min: 1, Max: 16, Log: true, HasErrors: true, Sums: []detector.Sums[float64]{{Signal: 2, Variance: 36, Weight: 2}, {}},
		Background: []detector.Measurement{{Intensity: 3, Error: 4}, {}}, Cake: make([]detector.Sums[float32], 6),
	}
	want := `{"unit":"r","min":1,"max":16,"log":true,"axis":[2,8],"mean":[-2,null],"error":[5,null],"cake":{"sectors":3,"min":-180,"max":180}}`
	if got := marshalled(t, viewer.Describe(resultWith(1, profile), nil).Profile); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCakesCountInTheBudget(t *testing.T) {
	const mebibyte = 1 << 20
	// Each frame takes 1 MiB and a little, and so does each 65,536 cells.
	for cells, want := range map[int]int{0: 9, 4 << 16: 7, 11 << 16: 9} {
		store := viewer.NewStore(viewer.Options{Budget: 20 * mebibyte})
		profile := detector.RadialProfile{Cake: make([]detector.Sums[float32], cells)}
		for number := range 30 {
			result := resultWith(1, profile)
			result.Batch = &messages.Batch{Image: messages.Image{Packed: mebibyte}}
			store.Add(viewer.Arrival{Place: viewer.Place{Ref: viewer.Ref{Frame: number}, Frames: 1}, Result: result})
		}
		// That of the newest frame is held, unless it would take over half the budget.
		if got := len(store.Recent().Frames); got != want {
			t.Errorf("with cakes of %d cells, %d frames are held, want %d", cells, got, want)
		}
	}
}

func TestFloatsKeepTheirOrderAndTheirValues(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	frame := viewer.FloatImage([]float32{-3, -1e-9, nan, -math.MaxFloat32, 0.1, -7, math.MaxFloat32, inf, nan, nan}, image.Pt(10, 1))
	got := kernels.View[float32](frame.Bin(image.Rect(0, 0, 10, 1), 2).Bytes())
	if !slices.Equal(got[:4], []float32{-1e-9, -math.MaxFloat32, 0.1, inf}) || !math.IsNaN(float64(got[4])) {
		t.Errorf("the greatest of each pair are %v", got)
	}
	for x, want := range map[int]string{2: `{"state":"bad"}`, 4: `{"state":"valid","value":0.1}`, 7: `{"state":"saturated"}`} {
		if got := marshalled(t, viewer.PixelAt(frame, image.Pt(x, 0), nil)); got != want {
			t.Errorf("pixel %d is %s", x, got)
		}
	}
}

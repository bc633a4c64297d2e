package crystal_test

import (
	"context"
	"encoding/csv"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// rotationsOf returns what each series of a source ends with, and the errors of its frames.
func rotationsOf(t *testing.T, source formats.Source, sweep crystal.Sweep) (rotations []crystal.Rotation, faults []error) {
	t.Helper()
	system, err := baton.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer system.Close()
	pipeline, err := system.Pipeline(detector.Preprocess{}, detector.Spots{}, sweep)
	if err != nil {
		t.Fatal(err)
	}
	for result, err := range pipeline.Stream(t.Context(), source, baton.WithSeriesEnds()) {
		if err != nil {
			t.Fatal(err)
		}
		if rotation, ok := baton.Value[crystal.Rotation](result); ok {
			rotations = append(rotations, rotation)
		} else if result.Err != nil {
			faults = append(faults, result.Err)
		}
	}
	return rotations, faults
}

func TestARealSweepHasDIALSsSpots(t *testing.T) {
	text, err := os.ReadFile(corpus.Path(t, "crystals", "l_cysteine", "dials_spots.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	source, err := series.Open(t.Context(), []string{corpus.Path(t, "crystals", "l_cysteine") + "/*.cbf.gz"}, series.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = source.Close() }()
	rotations, faults := rotationsOf(t, source, crystal.Sweep{})
	if len(rotations) != 1 || faults != nil || len(rotations[0].Spots) != len(rows)-1 {
		t.Fatalf("want one sweep of %d spots: %v, %v", len(rows)-1, faults, rotations)
	}
	for i, spot := range rotations[0].Spots {
		for j, got := range []float64{spot.X, spot.Y, spot.Z, float64(spot.Intensity)} {
			if want, _ := strconv.ParseFloat(rows[i+1][j], 64); math.Abs(got-want) > 1e-4 {
				t.Errorf("spot %d has %s = %g, want %g", i, rows[0][j], got, want)
			}
		}
	}
}

// A reel is a source of batches that are all at hand.
type reel []*messages.Batch

func (r *reel) Next(context.Context, int) (*messages.Batch, error) {
	if len(*r) == 0 {
		return nil, io.EOF
	}
	batch := (*r)[0]
	*r = (*r)[1:]
	return batch, nil
}

// reelOf cuts a sweep into batches. Its first frame starts at an angle, which wraps at 360.
func reelOf(name string, setup *geometry.Setup, frames [][]uint16, start, turn float64, perBatch int) (batches reel) {
	format := &frame.Format{Sample: messages.Uint16, Series: frame.Series{Name: name}}
	format.Width, format.Height = (&stills.Experiment{Setup: setup}).Size()
	format.Series.Place(setup)
	for first := 0; first < len(frames); first += perBatch {
		var stored [][]byte
		var shots []frame.Shot
		for i, pixels := range frames[first:min(first+perBatch, len(frames))] {
			stored = append(stored, kernels.AsBytes(pixels))
			shots = append(shots, frame.Shot{Angle: math.Mod(start+float64(first+i)*turn, 360), Turn: turn, HasAngle: !math.IsNaN(start)})
		}
		batch := format.Batch(first, stored...)
		batch.Image.Meta.(*frame.Meta).Shots = shots
		batches = append(batches, batch)
	}
	return batches
}

// rod returns frames of 32 × 32 that each have the same square of 3 × 3 pixels of 100 counts, round (11.5, 21.5).
func rod(frames int) [][]uint16 {
	pixels := make([]uint16, 32*32)
	for i := range 9 {
		pixels[(20+i/3)*32+10+i%3] = 100
	}
	return slices.Repeat([][]uint16{pixels}, frames)
}

func TestSpotsDoNotJoinAcrossAGap(t *testing.T) {
	setup := stills.Square(32, 1e-4, 0.1, 1, 0)
	damage := func(batch *messages.Batch, frame int) {
		fill := batch.Fill
		batch.Fill = func(buffer []byte) []error {
			faults := make([]error, batch.Image.Frames)
			faults[frame] = baton.ErrDamaged
			fill(buffer)
			return faults
		}
	}
	for name, c := range map[string]struct {
		perBatch int
		spoil    func(reel) reel
		z, angle []float64
	}{
		"none, past 360":  {2, func(r reel) reel { return r }, []float64{3}, []float64{360.5}},
		"a damaged frame": {4, func(r reel) reel { damage(r[0], 2); return r }, []float64{1, 4.5}, []float64{359.5, 361.25}},
		"a damaged batch": {1, func(r reel) reel { damage(r[1], 0); return r }, []float64{0.5, 4}, []float64{359.25, 361}},
		"a missing batch": {2, func(r reel) reel { r[1].Err = baton.ErrMissing; return r }, []float64{1, 5}, []float64{359.5, 361.5}},
		"an absent file":  {1, func(r reel) reel { return slices.Delete(r, 4, 5) }, []float64{2, 5.5}, []float64{360, 361.75}},
		"a step back":     {3, func(r reel) reel { return append(r[:1], reelOf("a", setup, rod(1), 350, 0.5, 1)...) }, []float64{1.5, 3.5}, []float64{359.75, 350.25}},
	} {
		source := c.spoil(reelOf("a", setup, rod(6), 359, 0.5, c.perBatch))
		rotations, _ := rotationsOf(t, &source, crystal.Sweep{MaxSeparation: 10})
		var z, angle []float64
		for _, spot := range rotations[0].Spots {
			if z, angle = append(z, spot.Z), append(angle, spot.Angle); spot.X != 11.5 || spot.Y != 21.5 || spot.Intensity != 100*int64(spot.Pixels) {
				t.Errorf("%s: %+v", name, spot)
			}
		}
		if !slices.Equal(z, c.z) || !slices.Equal(angle, c.angle) {
			t.Errorf("%s: spots at z %v and angles %v, want %v and %v", name, z, angle, c.z, c.angle)
		}
	}
}

func TestCrowdedPanelsGiveTheSameSpotsInAnyBatches(t *testing.T) {
	// Squares of 4 × 4 stand 12 apart, more than the lists have room for at first. One row of them lies astride two panels.
	const side, squares = 480, 40
	setup := stills.Square(side, 1e-4, 0.1, 1, 0)
	upper, lower := setup.Panels[0], setup.Panels[0]
	upper.Height, lower.Row, lower.Height, lower.Origin = 246, 246, side-246, upper.At(0, 246)
	setup.Panels = []geometry.FlatPanel{upper, lower}
	pixels := make([]uint16, side*side)
	for i := range pixels {
		if i%side%12/4 == 1 && i/side%12/4 == 1 {
			pixels[i] = 100
		}
	}
	var first []crystal.SweepSpot
	for _, perBatch := range []int{1, 2, 3} {
		source := reelOf("a", setup, slices.Repeat([][]uint16{pixels}, 3), 0, 1, perBatch)
		rotations, faults := rotationsOf(t, &source, crystal.Sweep{MaxSeparation: 5})
		if perBatch == 1 {
			first = rotations[0].Spots
		}
		if spots := rotations[0].Spots; faults != nil || len(spots) != squares*(squares+1) || !slices.Equal(spots, first) {
			t.Errorf("batches of %d give %d spots, or others than before: %v", perBatch, len(spots), faults)
		}
	}
}

func TestEachSeriesIsASweep(t *testing.T) {
	setup := stills.Square(32, 1e-4, 0.1, 1, 0)
	source := append(reelOf("a", setup, rod(2), 0, 1, 2), reelOf("b", setup, rod(1), math.NaN(), 0, 1)...)
	rotations, _ := rotationsOf(t, &source, crystal.Sweep{})
	if len(rotations) != 2 || rotations[0].Spots[0].Z != 1 || rotations[1].Spots[0].Z != 0.5 || !math.IsNaN(rotations[1].Spots[0].Angle) {
		t.Errorf("want a spot at z = 1, and then one at 0.5 with no angle: %+v", rotations)
	}
}

func TestASweepThatCannotBeTurnedBackIsNotIndexed(t *testing.T) {
	known := []geometry.Axis{{Name: "omega", Direction: geometry.Vector{X: 1}, Scanned: true}}
	for cause, c := range map[string]struct {
		start, turn float64
		axes        []geometry.Axis
	}{
		"no rotation angles":        {math.NaN(), 0, known},
		"does not turn":             {10, 0, known},
		"no axis that is scanned":   {10, 1, nil},
		"direction of the axis phi": {10, 1, []geometry.Axis{{Name: "phi", Scanned: true}}},
	} {
		setup := stills.Square(32, 1e-4, 0.1, 1, 0)
		setup.Goniometer = c.axes
		source := reelOf("a", setup, rod(1), c.start, c.turn, 1)
		if _, faults := rotationsOf(t, &source, crystal.Sweep{Index: &crystal.Index{}}); faults == nil || !strings.Contains(faults[0].Error(), cause) {
			t.Errorf("want %q: %v", cause, faults)
		}
	}
}

func TestLostFramesCountWithoutAngles(t *testing.T) {
	source := reelOf("a", stills.Square(32, 1e-4, 0.1, 1, 0), rod(5), math.NaN(), 0, 1)
	source[0].Err, source[3].Err = baton.ErrMissing, baton.ErrDamaged
	rotations, _ := rotationsOf(t, &source, crystal.Sweep{})
	if spots := rotations[0].Spots; len(spots) != 2 || spots[0].Z != 2 || spots[1].Z != 4.5 {
		t.Errorf("want spots at z = 2 and 4.5: %+v", spots)
	}
}

package viewer

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules/detector"
)

// So many cakes are remembered for viewers.
const cakes = 2

// A cake is a frame's profile that has one, and shares it with no other frame.
type cake struct {
	Ref
	profile detector.RadialProfile
}

func cakeBytes(profile detector.RadialProfile) int64 {
	return int64(len(profile.Cake)) * int64(unsafe.Sizeof(detector.Sums[float32]{}))
}

// cakeBytesOf returns what a result keeps alive, which may be the cakes of its whole batch.
func cakeBytesOf(result *baton.Result) int64 {
	profile, _ := baton.Value[detector.RadialProfile](result)
	return cakeBytes(profile) * int64(max(result.Input.Frames, 1))
}

// rememberCake keeps the one that a frame's result may have.
func (s *Store) rememberCake(ref Ref, result *baton.Result) {
	d := &s.decoder
	profile, _ := baton.Value[detector.RadialProfile](result)
	if profile.Cake == nil || slices.ContainsFunc(d.cakes, func(c cake) bool { return c.Ref == ref }) {
		return
	}
	if len(d.cakes) == cakes {
		s.cakeBytes.Add(-cakeBytes(d.cakes[0].profile))
		d.cakes = slices.Delete(d.cakes, 0, 1)
	}
	profile.Cake = slices.Clone(profile.Cake)
	d.cakes = append(d.cakes, cake{ref, profile})
	s.cakeBytes.Add(cakeBytes(profile))
}

// Cake returns a frame's profile, if that has a cake. It must not be changed.
func (s *Store) Cake(ctx context.Context, ref Ref) (profile detector.RadialProfile, err error) {
	err = s.with(ctx, ref, func(h *Held) error {
		find := func() int { return slices.IndexFunc(s.decoder.cakes, func(c cake) bool { return c.Ref == h.Ref }) }
		if h.Status != "" {
			return h.lost()
		} else if find() < 0 {
			if _, err := h.describe(ctx); err != nil {
				return err
			}
		}
		if find() < 0 {
			return fmt.Errorf("%w with a cake: --cake, or the setting profile.cake, makes them", ErrNoFrame)
		}
		profile = s.decoder.cakes[find()].profile
		return nil
	})
	return profile, err
}

// Cells returns the intensities of a cake or their errors, sector by sector.
func Cells(profile detector.RadialProfile, errors bool) []float32 {
	cells := make([]float32, 0, len(profile.Cake))
	for sector := range profile.Sectors() {
		for bin := range profile.Len() {
			cell := profile.Cell(sector, bin)
			if errors {
				cell.Intensity = cell.Error
			}
			cells = append(cells, float32(cell.Intensity))
		}
	}
	return cells
}

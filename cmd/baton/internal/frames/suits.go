package frames

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// triedFirst reports whether a graph may have to be refused for what its first frames are.
func triedFirst(graph []modules.Module) bool {
	_, spots := find[detector.Spots](graph)
	return spots || slices.ContainsFunc(graph, exceedsPlainSums)
}

// exceedsPlainSums reports whether a module does more than sum counts in bins or regions. One that does no more fails
// each frame that it does not suit, and gives the others their results.
func exceedsPlainSums(module modules.Module) bool {
	switch m := modules.AsNode(module).Module.(type) {
	case detector.Regions:
		return m.Corrections != detector.Corrections{}
	case detector.Profile:
		return m != detector.Profile{
			Bins: m.Bins, Unit: m.Unit, Min: m.Min, Max: m.Max, SolidAngle: m.SolidAngle,
			Polarisation: m.Polarisation, PolarisationFactor: m.PolarisationFactor, Geometry: m.Geometry,
		}
	}
	return false
}

// try returns why a graph cannot run on frames of floats, or with settings beyond plain sums. A lack of geometry is
// left to each frame, since the next may have one.
func try(graph []modules.Module, frames messages.Image) error {
	if frames.Sample != messages.Float32 && !slices.ContainsFunc(graph, exceedsPlainSums) {
		return nil
	}
	connected, err := modules.NewGraph(1, runnable(graph)...)
	if err != nil {
		return nil //nolint:nilerr // The run meets it, whatever its frames.
	}
	switch _, _, err = connected.Binder(image.Rectangle{}, nil).Bind(&messages.Batch{Image: frames}, nil); {
	case errors.Is(err, detector.ErrFloats):
		return fmt.Errorf("%w, and spots need whole counts: so do hits, hot pixels, indexing, and --keep without --keep-frames all", detector.ErrFloats)
	case errors.Is(err, detector.ErrNoGeometry):
		return nil
	}
	return err
}

// skipsFloats reports whether a module finds spots that nobody asked for, which frames of floats go without.
func skipsFloats(module modules.Module) bool {
	spots, _ := modules.AsNode(module).Module.(detector.Spots)
	return spots.SkipFloats
}

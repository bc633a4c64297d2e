package crystal

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
)

// shotsOf returns one for each of an input's frames, which are those that are selected, if any are.
// A sum's turns as far as all its frames do.
func shotsOf(frames modules.Image, selected []int) []frame.Shot {
	shots := make([]frame.Shot, frames.Frames)
	meta, _ := frames.Meta.(*frame.Meta)
	switch {
	case meta == nil || len(meta.Shots) < len(shots):
	case selected != nil:
		for i, position := range selected {
			shots[i] = meta.Shots[position]
		}
	case len(shots) == 1:
		shots[0] = meta.Shots[0]
		for _, later := range meta.Shots[1:] {
			shots[0].Turn, shots[0].HasAngle = shots[0].Turn+later.Turn, shots[0].HasAngle && later.HasAngle
		}
	default:
		copy(shots, meta.Shots)
	}
	return shots
}

// follow returns how many frames the angles leave room for between two shots, which is negative if the axis went
// back. It carries the later angle on past a full circle.
func follow(before frame.Shot, shot *frame.Shot) (skipped int) {
	if !before.HasAngle || !shot.HasAngle || before.Turn == 0 {
		return 0
	}
	// The shorter way round is taken if that is forwards, as where the angles wrap at 360.
	end := before.Angle + before.Turn
	if ahead := math.Remainder(shot.Angle-end, 360); ahead/before.Turn > -0.5 {
		shot.Angle += 360 * math.Round((end-shot.Angle)/360)
	}
	const most = 1 << 24 // against a turn that is next to nothing
	return int(math.Round(min(max((shot.Angle-end)/before.Turn, -1), most)))
}

// checkRotation says why the spots of some frames cannot be turned back.
func checkRotation(setup *geometry.Setup, frames modules.Image) error {
	meta, _ := frames.Meta.(*frame.Meta)
	switch {
	case meta == nil || meta.Shots == nil || slices.ContainsFunc(meta.Shots, func(shot frame.Shot) bool { return !shot.HasAngle }):
		return errors.New("the frames have no rotation angles")
	case !slices.ContainsFunc(meta.Shots, func(shot frame.Shot) bool { return shot.Turn != 0 }):
		return errors.New("the sample does not turn, so the frames are stills")
	case !slices.ContainsFunc(setup.Goniometer, func(axis geometry.Axis) bool { return axis.Scanned }):
		return errors.New("the goniometer has no axis that is scanned")
	}
	for _, axis := range setup.Goniometer {
		if (axis.Scanned || axis.Angle != 0) && axis.Direction == (geometry.Vector{}) {
			return fmt.Errorf("the direction of the axis %s is unknown: give a geometry that has the goniometer, such as DIALS's .expt", axis.Name)
		}
	}
	return nil
}

// turnedBack returns the scattering vector of a ray that was seen at an angle, as it lies with every axis at 0.
func turnedBack(ray geometry.Vector, angle float64, setup *geometry.Setup) geometry.Vector {
	q := ray.Unit().Plus(-1, geometry.Vector{Z: 1}).Scaled(1 / setup.Beam.Wavelength)
	for _, axis := range slices.Backward(setup.Goniometer) {
		if axis.Scanned {
			axis.Angle = angle
		}
		if axis.Angle != 0 {
			q = q.Turned(axis.Direction, -axis.Angle)
		}
	}
	return q
}

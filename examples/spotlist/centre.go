package main

import (
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// Centre finds the mean place of each frame's spots.
type Centre struct {
	MinIntensity int64 `toml:"min_intensity" min:"0" help:"Leave out the spots with fewer counts."`
}

// Place is what Centre measures. Its tags are all that sinks and workers need.
type Place struct {
	X float64 `result:"centre_x" unit:"pixel" help:"The mean of the spots' centroids, across."`
	Y float64 `result:"centre_y" unit:"pixel" help:"The mean of the spots' centroids, down."`
}

func (Centre) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Name: "spots", Record: detector.Spot{}}}}
}

func (Centre) Results() []modules.Result { return []modules.Result{{Value: Place{}}} }

// Output describes no picture, as Centre only measures.
func (Centre) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (c Centre) Plan(step *modules.Step) error {
	spots := step.Inputs[0]
	places := step.Result(16*int64(spots.Frames), func(data []byte) (reading modules.Reading) {
		for _, place := range kernels.View[Place](data) {
			reading.Values = append(reading.Values, place)
		}
		return reading
	})
	step.Launch(centre, c, spots, places)
	return nil
}

var centre = &kernels.Kernel{Name: "centre", Go: func(call kernels.Call) error {
	c, places := call.Params.(Centre), kernels.View[Place](call.Buffers[1])
	list := modules.ViewList[detector.Spot](call.Buffers[0], len(places))
	for frame := range places {
		var x, y, count float64
		for _, spot := range list.Frame(frame) {
			if spot.Intensity >= c.MinIntensity {
				x, y, count = x+spot.X, y+spot.Y, count+1
			}
		}
		places[frame] = Place{x / count, y / count} // with no spots NaN, which stands for unknown
	}
	return nil
}}

// Package photo holds the modules that develop raw photos. [Default] and [Linear] put them in order.
//
// A photo passes through three forms: the sensor's samples, in the Raw space; float32 linear RGB or
// Lab; and, after [Encode], integers. The zero value of every module is a sensible one. Tags on the
// settings give their names in pipeline files, their ranges, and the default that zero stands for.
package photo

import (
	"cmp"
	"errors"
	"fmt"
	"image"

	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// A form is what a module needs its input to be.
type form struct {
	name    string
	accepts func(modules.Image) bool
}

var (
	counts = form{"a raw photo's counts", func(m modules.Image) bool {
		return isRaw(m) && m.Sample == messages.Uint16
	}}
	rawSamples = form{"raw samples, from after levels and before demosaic", func(m modules.Image) bool {
		return isRaw(m) && m.Sample == messages.Float32
	}}
	colours = form{"float32 RGB or Lab, from after demosaic and before encode", func(m modules.Image) bool {
		return m.Sample == messages.Float32 && m.Channels == 3 && (m.Space == messages.RGB || m.Space == messages.Lab)
	}}
	masks = form{"a mask", func(m modules.Image) bool {
		return m.Sample == messages.Float32 && m.Channels == 1 && m.Space == messages.NoSpace
	}}
)

func isRaw(m modules.Image) bool {
	camera := metaOf(m).Camera
	return m.Space == messages.Raw && camera != nil && (m.Channels == 1 && camera.Pattern.Width > 0 || m.Channels == 3)
}

func (f form) check(input modules.Image) error {
	switch {
	case input.Packed > 0 || input.Bounds().Empty():
		return fmt.Errorf("needs %s, and its input is %v", f.name, input)
	case !f.accepts(input):
		return fmt.Errorf("needs %s, and its input has pixels of %d × %v", f.name, input.Channels, input.Sample)
	case input.Frames > 1:
		return errors.New("takes one picture at a time")
	}
	return metaOf(input).check()
}

// sameAs checks a module's settings and its one input, and returns a picture like that input.
func sameAs(settings any, needs form, inputs []modules.Image) (modules.Image, error) {
	if len(inputs) != 1 {
		return modules.Image{}, fmt.Errorf("takes one input, and has %d", len(inputs))
	}
	if err := cmp.Or(plain.Validate(settings), needs.check(inputs[0])); err != nil {
		return modules.Image{}, err
	}
	output := inputs[0]
	output.Meta = metaOf(output)
	return output, nil
}

// anyPicture is sameAs for the modules that also take pictures which are no photo's colours.
func anyPicture(settings any, inputs []modules.Image) (modules.Image, error) {
	if len(inputs) == 1 && inputs[0].Space != messages.Raw && !colours.accepts(inputs[0]) {
		return plain.Like(settings, inputs, 1)
	}
	return sameAs(settings, colours, inputs)
}

// asOnSensor is sameAs for the modules that count in the sensor's pixels.
func asOnSensor(settings any, inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(settings, colours, inputs)
	meta := metaOf(output).correcting()
	if output.Meta = meta; err == nil && meta.sensor != (image.Point{}) && (meta.upright || meta.sensor != output.Bounds().Size()) {
		err = errors.New("needs the picture as it lay on the sensor: put it before the modules that turn, crop or resize")
	}
	return output, err
}

// pointwise is the traits of a module that tiles and blends in a colour space.
func pointwise(space messages.Space) modules.Traits {
	return modules.Traits{Tiles: true, Space: space, BlendSpace: space}
}

func geometry(in, out modules.Buffer) pixel.Geometry {
	return pixel.Geometry{In: pixel.WindowOf(in.Region), Out: pixel.WindowOf(out.Region), Width: int32(in.Width), Height: int32(in.Height)}
}

// stepGeometry is the geometry of a step's first input and its output.
func stepGeometry(step *modules.Step) pixel.Geometry {
	return geometry(step.Inputs[0], step.Output)
}

func longSide(picture modules.Image) float64 {
	return float64(max(picture.Width, picture.Height))
}

func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

package photo

import (
	"image"

	"github.com/pixelbaton/baton/kernels/orient"
	"github.com/pixelbaton/baton/modules"
)

// Orient turns a picture upright, as the camera recorded, and then as its settings say.
type Orient struct {
	Rotate       int  `toml:"rotate" help:"Further turn clockwise, in degrees." enum:"0,90,180,270"`
	Mirror       bool `toml:"mirror" help:"Swap left and right, after turning."`
	IgnoreCamera bool `toml:"ignore_camera" help:"Start from the sensor's orientation."`
}

// Traits implements the engine's optional method.
func (Orient) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// Output implements [modules.Module].
func (o Orient) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(o, colours, inputs)
	if err != nil {
		return output, err
	}
	turned, meta := o.turn(output), metaOf(output)
	meta.upright = true
	output.Width, output.Height, output.Meta = int(turned.width), int(turned.height), meta
	return output, nil
}

// Needs implements [modules.Mapper].
func (o Orient) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return []image.Rectangle{o.turn(inputs[0]).Source(region)}
}

// Plan implements [modules.Module].
func (o Orient) Plan(step *modules.Step) error {
	return move(step, o.turn(step.Inputs[0].Image).Map)
}

func move(step *modules.Step, by orient.Map) error {
	step.Launch(orient.Kernel, &orient.Params{Pictures: step.Inputs[0].To(step.Output), Map: by}, step.Inputs[0], step.Output)
	return nil
}

func copyInput(step *modules.Step) error { return move(step, orient.Map{AcrossX: 1, DownY: 1}) }

func (o Orient) turn(input modules.Image) view {
	v := view{orient.Map{AcrossX: 1, DownY: 1}, int32(input.Width), int32(input.Height)}
	if meta := metaOf(input); meta.Camera != nil && !meta.upright && !o.IgnoreCamera {
		v = v.turned(exifTurn(meta.Camera.Orientation))
	}
	return v.turned(o.Rotate/90, o.Mirror)
}

// exifTurn returns an EXIF orientation as clockwise quarter turns and then a mirror.
func exifTurn(orientation int) (quarters int, mirror bool) {
	mirror = orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7
	switch orientation {
	case 3, 4:
		quarters = 2
	case 5, 6:
		quarters = 1
	case 7, 8:
		quarters = 3
	}
	return quarters, mirror
}

// A view is a picture as seen through a map.
type view struct {
	orient.Map
	width, height int32
}

func (v view) turned(quarters int, mirror bool) view {
	for range quarters {
		v = v.transposed().mirrored()
	}
	if mirror {
		return v.mirrored()
	}
	return v
}

func (v view) transposed() view {
	v.AcrossX, v.AcrossY, v.DownX, v.DownY = v.DownX, v.DownY, v.AcrossX, v.AcrossY
	v.width, v.height = v.height, v.width
	return v
}

func (v view) mirrored() view {
	v.OriginX += (v.width - 1) * v.AcrossX
	v.OriginY += (v.width - 1) * v.AcrossY
	v.AcrossX, v.AcrossY = -v.AcrossX, -v.AcrossY
	return v
}

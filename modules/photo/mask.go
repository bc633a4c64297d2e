package photo

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/blur"
	"github.com/pixelbaton/baton/kernels/mask"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Mask says where a [Blend] takes effect, from 0 to 1. Its lengths are shares of the picture's
// long side, so it covers the same things at every scale.
//
// A Mask is also a module, which draws itself over its input. Any number of blends can then take
// that node as their last input, with the shape "input".
type Mask struct {
	Shape string `toml:"shape" help:"What the mask is made of." enum:"uniform,gradient,ellipse,luminance,image,input" default:"uniform"`

	X     float64 `toml:"x" help:"Centre of a gradient or ellipse, from -0.5 at the left edge to 0.5 at the right." min:"-2" max:"2"`
	Y     float64 `toml:"y" help:"Centre of a gradient or ellipse, from -0.5 at the top edge to 0.5 at the bottom." min:"-2" max:"2"`
	Angle float64 `toml:"angle" help:"Turn clockwise, in degrees. At 0, a gradient covers the top." min:"-360" max:"360"`

	Width  float64 `toml:"width" help:"Width of an ellipse." min:"0.001" max:"4" default:"0.5"`
	Height float64 `toml:"height" help:"Height of an ellipse." min:"0.001" max:"4" default:"0.5"`

	Low  float64  `toml:"low" help:"Least lightness that a luminance mask covers." min:"0" max:"1"`
	High *float64 `toml:"high" help:"Greatest lightness that a luminance mask covers." min:"0" max:"1" default:"1"`

	Softness *float64 `toml:"softness" help:"Width of the fade: a length for a gradient, in radii for an ellipse, in lightness for luminance." min:"0" max:"4" default:"0.25"`

	Image *Stencil `toml:"image" type:"path" help:"A PNG or JPEG file, which is stretched over the picture. White covers."`

	Invert  bool    `toml:"invert" help:"Cover the rest instead."`
	Feather float64 `toml:"feather" help:"Blur the mask, by this standard deviation." min:"0" max:"0.05"`
}

// Traits implements the engine's optional method.
func (Mask) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// Validate says what is wrong with the settings.
func (m Mask) Validate() error {
	if err := modules.CheckSettings(m); err != nil {
		return err
	}
	switch m = modules.WithDefaults(m); {
	case m.Low > *m.High:
		return fmt.Errorf("low is %g, and must not exceed high, %g", m.Low, *m.High)
	case (m.Shape == "image") != (m.Image != nil && m.Image.table != nil):
		return errors.New(`the shape "image" and the setting image need each other`)
	}
	return nil
}

// Output implements [modules.Module].
func (m Mask) Output(inputs []modules.Image) (modules.Image, error) {
	needs := colours
	if m.Shape == "input" {
		needs = masks
	}
	output, err := sameAs(m, needs, inputs)
	return maskOver(output, output.Region), err
}

func maskOver(picture modules.Image, region image.Rectangle) modules.Image {
	return modules.Image{Sample: messages.Float32, Channels: 1, Width: picture.Width, Height: picture.Height, Region: region, Frames: 1}
}

// Needs implements [modules.Mapper].
func (m Mask) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	if !m.readsInput() {
		return []image.Rectangle{region}
	}
	return []image.Rectangle{m.drawn(region, inputs[0])}
}

func (m Mask) readsInput() bool {
	return m.Shape == "luminance" || m.Shape == "input"
}

// drawn returns the area that must be drawn to feather a region.
func (m Mask) drawn(region image.Rectangle, picture modules.Image) image.Rectangle {
	if m.Feather == 0 {
		return region
	}
	return gaussianOf(m.Feather, picture).Source(region).Intersect(picture.Bounds())
}

// Plan implements [modules.Module].
func (m Mask) Plan(step *modules.Step) error {
	in, sharp := step.Inputs[0], step.Output
	if m.Feather > 0 {
		sharp = step.ScratchImage(maskOver(in.Image, m.drawn(step.Output.Region, in.Image)))
	}
	params, table := modules.WithDefaults(m).drawing(in.Image)
	params.Geometry = geometry(in, sharp)
	step.Launch(mask.Kernel, params, in, sharp, step.Table(table))
	if m.Feather > 0 {
		launchBlur(step, blur.Plane, m.Feather, 0, sharp, step.Output)
	}
	return nil
}

func (m Mask) drawing(picture modules.Image) (*mask.Params, *messages.Table) {
	softness := max(*m.Softness, 1e-6)
	p := &mask.Params{Low: -pixel.Limit, Steepness: float32(1 / softness), Invert: flag(m.Invert)}
	switch m.Shape {
	case "gradient":
		p.Shape, p.U, p.High = mask.Gradient, m.axis(picture, 90, 1), float32(-softness/2)
	case "ellipse":
		p.Shape, p.U, p.V, p.High = mask.Ellipse, m.axis(picture, 0, m.Width/2), m.axis(picture, 90, m.Height/2), 1
	case "luminance":
		p.Shape, p.Low, p.High = mask.Lightness, float32(m.Low), float32(*m.High)
		if picture.Space == messages.RGB {
			p.Shape, p.Luminance = mask.Luminance, metaOf(picture).luminance()
			return p, labRoot
		}
	case "image":
		p.Shape, p.StencilWidth, p.StencilHeight = mask.Stencil, int32(m.Image.width), int32(m.Image.height)
		across, down := float32(m.Image.width)/float32(picture.Width), float32(m.Image.height)/float32(picture.Height)
		p.U, p.V = mask.Plane{PerX: across, AtOrigin: (across - 1) / 2}, mask.Plane{PerY: down, AtOrigin: (down - 1) / 2}
		return p, m.Image.table
	case "input":
		p.Shape = mask.Copy
	}
	return p, nil
}

// axis returns each pixel's distance from the centre in a direction, clockwise from the mask's
// right, in units of a length.
func (m Mask) axis(picture modules.Image, degrees, length float64) mask.Plane {
	sin, cos := math.Sincos((m.Angle + degrees) * math.Pi / 180)
	perX, perY := cos/(length*longSide(picture)), sin/(length*longSide(picture))
	centreX, centreY := (0.5+m.X)*float64(picture.Width)-0.5, (0.5+m.Y)*float64(picture.Height)-0.5
	return mask.Plane{PerX: float32(perX), PerY: float32(perY), AtOrigin: float32(-centreX*perX - centreY*perY)}
}

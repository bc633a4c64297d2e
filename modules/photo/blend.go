package photo

import (
	"errors"
	"fmt"
	"image"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/kernels/blend"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Blend mixes a module's output with its input. Put it in a [modules.Node].
type Blend struct {
	Mode    string   `toml:"mode" help:"How the output combines with the input." enum:"normal,multiply,screen,overlay,lighten,darken,add,difference,lightness,colour" default:"normal"`
	Opacity *float64 `toml:"opacity" help:"Strength, where the mask is 1." min:"0" max:"1" default:"1"`
	Space   string   `toml:"space" help:"Colour space in which to blend." enum:"module,rgb,lab" default:"module"`
	Preview bool     `toml:"preview" help:"Show the mask, in yellow over a grey picture."`
	Mask    Mask     `toml:"mask" help:"Where the blend takes effect."`
}

// Around implements [modules.Blender].
func (b Blend) Around(module modules.Module) (modules.Module, error) {
	if err := modules.CheckSettings(b); err != nil {
		return nil, fmt.Errorf("blend: %w", err)
	}
	if err := b.Mask.Validate(); err != nil {
		return nil, fmt.Errorf("mask: %w", err)
	}
	space := modules.TraitsOf(module).BlendSpace
	switch {
	case space != messages.RGB && space != messages.Lab:
		return nil, errors.New("this module cannot be blended")
	case b.Space == "rgb":
		space = messages.RGB
	case b.Space == "lab":
		space = messages.Lab
	}
	return blended{modules.WithDefaults(b), module, space}, nil
}

// mode relies on the enum tag listing the modes in the kernel's order.
func (b Blend) mode() blend.Mode {
	if b.Preview {
		return blend.Preview
	}
	field, _ := reflect.TypeFor[Blend]().FieldByName("Mode")
	return blend.Mode(slices.Index(strings.Split(field.Tag.Get("enum"), ","), b.Mode))
}

// blended is a module and then its blend.
type blended struct {
	Blend
	module modules.Module
	space  messages.Space
}

// Traits are the module's, but Needs accounts for its overlap.
func (b blended) Traits() modules.Traits {
	traits := modules.TraitsOf(b.module)
	traits.Overlap = 0
	return traits
}

// split returns how many of the inputs are the module's own, and which one the mask is drawn from.
func (b blended) split(inputs int) (own, ofMask int) {
	if b.Mask.Shape == "input" {
		return inputs - 1, inputs - 1
	}
	return inputs, 0
}

func (b blended) Output(inputs []modules.Image) (modules.Image, error) {
	own, ofMask := b.split(len(inputs))
	if own < 1 {
		return modules.Image{}, errors.New(`a blend needs a picture as its first input and, for the shape "input", a mask node as its last`)
	}
	output, err := b.module.Output(inputs[:own])
	if err != nil {
		return output, err
	}
	if err := errors.Join(colours.check(inputs[0]), colours.check(output)); err != nil {
		return output, fmt.Errorf("blend: %w", err)
	}
	mask, err := b.Mask.Output(inputs[ofMask:][:1])
	switch {
	case err != nil:
		return output, fmt.Errorf("mask: %w", err)
	case output.Bounds() != inputs[0].Bounds() || output.Bounds() != mask.Bounds():
		return output, fmt.Errorf("a blend needs one size, and has the input %v, the output %v and the mask %v",
			inputs[0].Bounds().Size(), output.Bounds().Size(), mask.Bounds().Size())
	}
	return output, nil
}

func (b blended) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	own, ofMask := b.split(len(inputs))
	areas := make([]image.Rectangle, len(inputs))
	copy(areas, modules.Needs(b.module, region, inputs[:own]))
	areas[0] = areas[0].Union(region)
	areas[ofMask] = areas[ofMask].Union(b.Mask.Needs(region, inputs[ofMask:])[0])
	return areas
}

func (b blended) Plan(step *modules.Step) error {
	own, ofMask := b.split(len(step.Inputs))
	if err := step.Run(b.module, step.Inputs[:own], step.Output); err != nil {
		return err
	}
	var mask modules.Buffer
	if modules.WithDefaults(b.Mask).Shape != "uniform" || b.Mask.Invert {
		mask = step.ScratchImage(maskOver(step.Output.Image, step.Output.Region))
		if err := step.Run(b.Mask, step.Inputs[ofMask:][:1], mask); err != nil {
			return err
		}
	}
	return b.mix(step, mask)
}

// mix blends in place, unless the output must be converted to the blend's space and back.
func (b blended) mix(step *modules.Step, mask modules.Buffer) error {
	base, err := step.Convert(step.Inputs[0], b.space)
	if err != nil {
		return err
	}
	top, err := step.Convert(step.Output, b.space)
	if err != nil {
		return err
	}
	meta := metaOf(top.Image)
	step.Launch(blend.Kernel, &blend.Params{
		Geometry: geometry(base, top), Mode: b.mode(), Opacity: float32(*b.Opacity),
		Masked: flag(mask.Bytes() > 0), InLab: flag(b.space == messages.Lab), Luminance: meta.luminance(),
	}, base, top, mask)
	if top.Space == step.Output.Space {
		return nil
	}
	return meta.Convert(step, top, step.Output)
}

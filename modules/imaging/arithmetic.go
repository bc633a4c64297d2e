package imaging

import (
	"cmp"
	"fmt"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/points"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Arithmetic combines each sample of its first input with that of its second, or with a Value. A grey
// second input serves every channel, and one of a single frame every frame.
type Arithmetic struct {
	Operation string   `toml:"operation" help:"difference is the size of what subtract gives." enum:"add,subtract,multiply,divide,difference,min,max" default:"add"`
	Value     *float64 `toml:"value" help:"A number to take the second picture's place. Without it, name two inputs."`
	Sample    string   `toml:"sample" help:"The type to give. The default is the inputs', or float32 if they differ, and for the product or quotient of two pictures." enum:"uint8,uint16,int16,float32"`
}

var operations = map[string]points.Kind{
	"add": points.Add, "subtract": points.Subtract, "multiply": points.Multiply, "divide": points.Divide,
	"difference": points.Difference, "min": points.Least, "max": points.Greatest,
}

// Ports implements a module's optional method.
func (a Arithmetic) Ports() modules.Ports {
	if a.Value != nil {
		return modules.Ports{Inputs: []modules.Port{{Name: "first"}}}
	}
	return modules.Ports{Inputs: []modules.Port{{Name: "first"}, {Name: "second", Help: "Of the same size. There is none with a value."}}}
}

func (a Arithmetic) extend(pass *points.Program, inputs []modules.Image, second int32) (modules.Image, error) {
	out, err := plain.Like(a, inputs, len(a.Ports().Inputs))
	if err != nil {
		return out, err
	}
	kind, other := operations[modules.WithDefaults(a).Operation], inputs[len(inputs)-1]
	if other.Channels != out.Channels && other.Channels != 1 {
		return out, fmt.Errorf("its second input has %d channels, and must have one or the first's %d", other.Channels, out.Channels)
	}
	if other.Sample != out.Sample || a.Value == nil && (kind == points.Multiply || kind == points.Divide) {
		out.Sample = messages.Float32
	}
	out.Sample, out.Frames = cmp.Or(samples[a.Sample], plain.Mixed(out.Sample)), max(out.Frames, other.Frames)
	o := operation(kind, out)
	if a.Value != nil {
		o.Value = float32(*a.Value)
	} else {
		o.Input = second
	}
	pass.Add(o)
	return out, nil
}

// Traits implements a module's optional method.
func (Arithmetic) Traits() modules.Traits { return tiled(0) }

// After implements [modules.Fuser].
func (a Arithmetic) After(earlier modules.Module) modules.Module { return after(earlier, a) }

// Output implements [modules.Module].
func (a Arithmetic) Output(inputs []modules.Image) (modules.Image, error) {
	return chain{a}.Output(inputs)
}

// Plan implements [modules.Module].
func (a Arithmetic) Plan(step *modules.Step) error { return chain{a}.Plan(step) }

package imaging

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/convolve"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Convolve gives the convolution with a kernel, which is so turned by half a turn. Its centre is the
// weight at half its width and height, rounded down.
type Convolve struct {
	Kernel  [][]float64 `toml:"kernel" help:"Rows of weights, up to 101 of 101."`
	Divisor float64     `toml:"divisor" help:"Divides each weight." default:"1"`
	Offset  float64     `toml:"offset" help:"Is added to each sum."`
	Sample  string      `toml:"sample" help:"The type to give. The default is the input's, or float32 for 32-bit integers." enum:"uint8,uint16,int16,float32"`
	Edge    string      `toml:"edge" help:"What lies beyond the picture: its nearest pixel, its reflection with or without the edge's own pixel, or fill." enum:"nearest,reflect,mirror,constant" default:"nearest"`
	Fill    float64     `toml:"fill" help:"The sample beyond a constant edge."`
}

// Validate implements a module's optional method.
func (c Convolve) Validate() error {
	const longest = 101
	if len(c.Kernel) == 0 || len(c.Kernel[0]) == 0 {
		return errors.New("needs a kernel, as in [[1, 2, 1], [2, 4, 2], [1, 2, 1]]")
	}
	for _, row := range c.Kernel {
		if len(row) != len(c.Kernel[0]) {
			return fmt.Errorf("the rows of its kernel have %d and %d weights, and must be of one length", len(c.Kernel[0]), len(row))
		} else if max(len(row), len(c.Kernel)) > longest {
			return fmt.Errorf("its kernel is %d×%d, and no side may exceed %d", len(row), len(c.Kernel), longest)
		}
	}
	return modules.CheckSettings(c)
}

// taps leaves out the neighbours of no weight, which may be NaN.
func taps(kernel [][]float64, divisor float64) (taps []convolve.Tap) {
	for y, row := range kernel {
		for x, weight := range row {
			if weight != 0 {
				taps = append(taps, convolve.Tap{X: int32(len(row)/2 - x), Y: int32(len(kernel)/2 - y), Weight: float32(weight / divisor)})
			}
		}
	}
	return taps
}

// Traits implements a module's optional method.
func (c Convolve) Traits() modules.Traits {
	return tiled(convolve.Filter{First: taps(c.Kernel, 1)}.Reach())
}

// Output implements [modules.Module].
func (c Convolve) Output(inputs []modules.Image) (modules.Image, error) {
	out, err := plain.Like(c, inputs, 1)
	out.Sample = cmp.Or(samples[c.Sample], plain.Mixed(out.Sample))
	return out, err
}

// Plan implements [modules.Module].
func (c Convolve) Plan(step *modules.Step) error {
	convolve.Filter{First: taps(c.Kernel, cmp.Or(c.Divisor, 1)), Offset: float32(c.Offset), Edge: edgeOf(c.Edge, c.Fill, step.Inputs[0])}.Plan(step)
	return nil
}

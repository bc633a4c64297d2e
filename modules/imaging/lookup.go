package imaging

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/points"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Lookup maps each sample through a Table, or along a curve through Points. Both stay level beyond their ends.
type Lookup struct {
	Table  []float64    `toml:"table" help:"What the samples 0, 1, 2 and so on become."`
	Points [][2]float64 `toml:"points" help:"Pairs of input and output, with rising inputs, which straight lines join."`
	Sample string       `toml:"sample" help:"The type to give. The default is the input's, or float32 for 32-bit integers." enum:"uint8,uint16,int16,float32"`
}

// Validate implements a module's optional method.
func (l Lookup) Validate() error {
	const most = 1 << 24
	if (len(l.Table) == 0) == (len(l.Points) == 0) || len(l.Table) > most || len(l.Points) > most {
		return errors.New("needs either a table, as in [0, 10, 40], or points, as in [[0, 0], [100, 255]]")
	}
	for i := 1; i < len(l.Points); i++ {
		if !(float32(l.Points[i][0]) > float32(l.Points[i-1][0])) {
			return fmt.Errorf("the inputs of its points must rise, and %g follows %g", l.Points[i][0], l.Points[i-1][0])
		}
	}
	return modules.CheckSettings(l)
}

func (l Lookup) extend(pass *points.Program, inputs []modules.Image, _ int32) (modules.Image, error) {
	out, err := plain.Like(l, inputs, 1)
	if err != nil {
		return out, err
	}
	out.Sample = cmp.Or(samples[l.Sample], plain.Mixed(out.Sample))
	kind, numbers := points.Table, make([]float32, 0, len(l.Table))
	for _, value := range l.Table {
		numbers = append(numbers, float32(value))
	}
	for _, knot := range l.Points {
		kind, numbers = points.Curve, append(numbers, float32(knot[0]), float32(knot[1]))
	}
	pass.Add(operation(kind, out), numbers...)
	return out, nil
}

// Traits implements a module's optional method.
func (Lookup) Traits() modules.Traits { return tiled(0) }

// After implements [modules.Fuser].
func (l Lookup) After(earlier modules.Module) modules.Module { return after(earlier, l) }

// Output implements [modules.Module].
func (l Lookup) Output(inputs []modules.Image) (modules.Image, error) { return chain{l}.Output(inputs) }

// Plan implements [modules.Module].
func (l Lookup) Plan(step *modules.Step) error { return chain{l}.Plan(step) }

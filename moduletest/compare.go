package moduletest

import (
	"fmt"
	"math"
	"reflect"
)

func (o outcome) matches(want outcome, tolerance float64) error {
	if len(o.samples) != len(want.samples) {
		return fmt.Errorf("gives %d samples, not %d", len(o.samples), len(want.samples))
	}
	for i, sample := range o.samples {
		if !near(sample, want.samples[i], tolerance) {
			pixel, area := i/o.image.Channels, o.image.Region
			return fmt.Errorf("channel %d at x %d, y %d of frame %d is %v, not %v", i%o.image.Channels,
				area.Min.X+pixel%area.Dx(), area.Min.Y+pixel/area.Dx()%area.Dy(), pixel/area.Dx()/area.Dy(), sample, want.samples[i])
		}
	}
	if !alike(reflect.ValueOf(o.values), reflect.ValueOf(want.values), tolerance, 0) {
		return fmt.Errorf("measures %+v, not %+v", o.values, want.values)
	}
	return nil
}

func near(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance || math.IsNaN(a) && math.IsNaN(b)
}

// alike is reflect.DeepEqual with a tolerance for every number.
func alike(a, b reflect.Value, tolerance float64, depth int) bool {
	const deepest = 32 // for a value that refers to itself
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	within := func(a, b reflect.Value) bool { return alike(a, b, tolerance, depth+1) }
	all := func(n int, part func(reflect.Value, int) reflect.Value) bool {
		for i := range n {
			if !within(part(a, i), part(b, i)) {
				return false
			}
		}
		return true
	}
	switch kind := a.Kind(); {
	case depth > deepest:
		return true
	case a.CanFloat():
		return near(a.Float(), b.Float(), tolerance)
	case a.CanInt():
		return float64(uint64(max(a.Int(), b.Int())-min(a.Int(), b.Int()))) <= tolerance
	case a.CanUint():
		return float64(max(a.Uint(), b.Uint())-min(a.Uint(), b.Uint())) <= tolerance
	case a.CanComplex():
		return near(real(a.Complex()), real(b.Complex()), tolerance) && near(imag(a.Complex()), imag(b.Complex()), tolerance)
	case kind == reflect.Pointer && a.Pointer() == b.Pointer():
		return true
	case kind == reflect.Pointer || kind == reflect.Interface:
		return within(a.Elem(), b.Elem())
	case kind == reflect.Struct:
		return all(a.NumField(), reflect.Value.Field)
	case kind == reflect.Slice || kind == reflect.Array:
		return a.Len() == b.Len() && all(a.Len(), reflect.Value.Index)
	case kind == reflect.Map:
		keys := a.MapKeys()
		return a.Len() == b.Len() && all(len(keys), func(m reflect.Value, i int) reflect.Value { return m.MapIndex(keys[i]) })
	case kind == reflect.Func:
		return a.Pointer() == b.Pointer()
	}
	return a.Equal(b)
}

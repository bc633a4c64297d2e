package photo

import (
	"fmt"

	"github.com/pixelbaton/baton/kernels/curve"
	"github.com/pixelbaton/baton/messages"
)

// lazyTable returns a table that is computed only if a device lacks it. The recipe is a value,
// without pointers, that determines the content.
func lazyTable(recipe any, size int64, compute func() []byte) *messages.Table {
	return messages.LazyTable(messages.KeyOf(fmt.Appendf(nil, "photo %#v", recipe)), size, compute)
}

func curveTable(recipe any, function func(float64) float64) *messages.Table {
	return lazyTable(recipe, curve.Bytes, func() []byte { return curve.Tabulate(function) })
}

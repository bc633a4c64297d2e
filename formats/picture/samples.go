package picture

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// plain returns the picture in uint8 or uint16. Other integers keep their values, and floats run from 0 for black to 1.
func (p *Picture) plain() (*Picture, error) {
	if err := p.checkPlain(); err != nil || p.isPlain() {
		return p, err
	}
	pixels := p.rows(0, p.height())
	deep := make([]uint16, len(pixels)/p.Image.Sample.Bytes())
	switch p.Image.Sample {
	case messages.Int8:
		cast(deep, pixels)
	case messages.Int16:
		cast(deep, kernels.View[int16](pixels))
	case messages.Float32:
		for i, value := range kernels.View[float32](pixels) {
			if value > 0 { // which NaN is not
				deep[i] = uint16(float64(min(value, 1))*math.MaxUint16 + 0.5)
			}
		}
	default:
		cast(deep, kernels.View[uint32](pixels))
	}
	converted := *p
	converted.Image.Sample, converted.Pixels = messages.Uint16, kernels.AsBytes(deep)
	return &converted, nil
}

// checkPlain refuses integers that uint16 does not hold.
func (p *Picture) checkPlain() error {
	var err error
	switch pixels := p.rows(0, p.height()); p.Image.Sample {
	case messages.Int8:
		err = checkFit[uint16](kernels.View[int8](pixels))
	case messages.Int16:
		err = checkFit[uint16](kernels.View[int16](pixels))
	case messages.Int32:
		err = checkFit[uint16](kernels.View[int32](pixels))
	case messages.Uint32:
		err = checkFit[uint16](kernels.View[uint32](pixels))
	}
	if err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return nil
}

type integer interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64
}

func checkFit[To, From integer](values []From) error {
	for _, value := range values {
		if fitted := To(value); From(fitted) != value || fitted < 0 != (value < 0) {
			return fmt.Errorf("it holds the value %d, which does not fit %T", value, fitted)
		}
	}
	return nil
}

func cast[To, From integer](dst []To, values []From) {
	for i, value := range values {
		dst[i] = To(value)
	}
}

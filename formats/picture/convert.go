package picture

import (
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// A conversion makes pixels of stored ones, which have another size.
type conversion func(dst, stored []byte) error

// sampleOf returns the type in which stored values are given, and the conversion that they need, or nil.
func sampleOf(e input.Element) (messages.Sample, conversion) {
	switch {
	case e.Converted():
		return messages.Float32, func(dst, stored []byte) error {
			e.ToFloat32(dst, stored)
			return nil
		}
	case e.Bytes == 8 && e.Signed:
		return messages.Int32, narrow[int32, int64]
	case e.Bytes == 8:
		return messages.Uint32, narrow[uint32, uint64]
	}
	sample, _ := e.Sample() // only integers of 8 bytes have none
	return sample, nil
}

func narrow[To, From integer](dst, stored []byte) error {
	if err := checkFit[To](kernels.View[From](stored)); err != nil {
		return input.Limitation("%w", err)
	}
	cast(kernels.View[To](dst), kernels.View[From](stored))
	return nil
}

// convert passes what the decoder gives, pixels of some size, through a conversion, if there is one.
// That goes by bands, which end on multiples of a number of rows.
func (d *decoder) convert(convert conversion, storedBytes, rowStep int) {
	const bandBytes = 1 << 20
	if convert == nil {
		return
	}
	decode, pixelBytes := d.decode, d.image.PixelBytes()
	d.decode = func(buffer []byte, r request) error {
		region := r.region
		rows := max(bandBytes/(region.Dx()*storedBytes)/rowStep, 1) * rowStep
		scratch := input.Borrow(min(rows, region.Dy()) * region.Dx() * storedBytes)
		defer input.Recycle(scratch)
		for band := region; band.Min.Y < region.Max.Y; band.Min.Y = band.Max.Y {
			band.Max.Y = min((band.Min.Y/rows+1)*rows, region.Max.Y)
			pixels := band.Dx() * band.Dy()
			stored := (*scratch)[:pixels*storedBytes]
			if err := decode(stored, request{r.content, band, r.wholePage}); err != nil {
				return err
			}
			if err := convert(buffer[:pixels*pixelBytes], stored); err != nil {
				return err
			}
			buffer = buffer[pixels*pixelBytes:]
		}
		return nil
	}
}

// then changes what the decoder gives, in place.
func (d *decoder) then(change func(pixels []byte)) {
	decode := d.decode
	d.decode = func(buffer []byte, r request) error {
		err := decode(buffer, r)
		if err == nil {
			change(buffer)
		}
		return err
	}
}

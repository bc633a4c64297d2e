package picture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/pixelbaton/baton/internal/ifd"
)

func (p *Picture) encodeTIFF(ctx context.Context, w io.Writer) error {
	const photometric, rgb, iccProfile = 262, 2, 34675
	fields := p.exifFields(TIFF)
	fields[photometric] = ifd.Shorts(rgb)
	fields[iccProfile] = ifd.Blob(profile(p.Linear))
	header := fields.EncodeImage(p.width(), p.height(), channels, p.bits())
	if int64(len(header))+p.Image.FrameBytes() > math.MaxUint32 {
		return errors.New("the picture is larger than the 4 GiB that a TIFF file holds")
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	return p.writeBands(ctx, w, p.bandRows(), p.rows)
}

func (p *Picture) encodePPM(ctx context.Context, w io.Writer) error {
	if _, err := fmt.Fprintf(w, "P6\n%d %d\n%d\n", p.width(), p.height(), 1<<p.bits()-1); err != nil {
		return err
	}
	return p.writeBands(ctx, w, p.bandRows(), p.bigEndianRows)
}

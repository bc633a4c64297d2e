package picture

import (
	"context"
	"io"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/npy"
	"github.com/pixelbaton/baton/messages"
)

func (p *Picture) encodeNPY(ctx context.Context, w io.Writer) error {
	if _, err := w.Write(p.npyHeader(1)); err != nil {
		return err
	}
	return p.writeBands(ctx, w, p.bandRows(), p.rows)
}

// npyHeader describes some pages like this one.
func (p *Picture) npyHeader(pages int) []byte {
	shape := []int{p.height(), p.width()}
	if pages > 1 {
		shape = append([]int{pages}, shape...)
	}
	if p.Image.Channels > 1 || pages > 1 && p.width() <= maxChannels { // so narrow a stack would be read as one page
		shape = append(shape, p.Image.Channels)
	}
	return npy.EncodeHeader(elementOf(p.Image.Sample), shape)
}

func elementOf(s messages.Sample) input.Element {
	return input.Element{Bytes: s.Bytes(), Signed: s.Signed(), Float: s == messages.Float32}
}

package picture

import (
	"context"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/tiff"
	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/messages"
)

// A TIFF file is written as room for either form's header, each page's rows, and then all the directories.
// So tiles have their places before it is known how many pages follow, or whether they need BigTIFF.
const tiffHeaderBytes = 16

// The meanings of samples, which TIFF calls photometric interpretations.
const (
	minIsWhite = 0
	minIsBlack = 1
	rgb        = 2
	paletted   = 3
	yCbCr      = 6
)

// A placed page is a picture with no Pixels, and where they start in a file.
type placed struct {
	Picture
	start int64
}

func (p *placed) end() int64 { return p.start + p.Image.FrameBytes() }

// tiffAlign returns where the next thing goes, so that a reader can map samples of any type.
func tiffAlign(offset int64) int64 { return (offset + 15) &^ 15 }

func (p *Picture) encodeTIFF(ctx context.Context, w io.Writer) error {
	page := &placed{*p, tiffHeaderBytes}
	header, trailer := tiffFrame([]*placed{page})
	if _, err := w.Write(header); err != nil {
		return err
	}
	if err := p.writeBands(ctx, w, p.bandRows(), p.rows); err != nil {
		return err
	}
	return writeAll(w, trailer)
}

func writeAll(w io.Writer, parts iter.Seq[[]byte]) error {
	for part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// tiffFrame returns what goes before the first page's pixels, and after the last one's.
func tiffFrame(pages []*placed) (header []byte, trailer iter.Seq[[]byte]) {
	end, form := pages[len(pages)-1].end(), ifd.Classic
	size := end
	for part := range tiffTrailer(pages, end, form) {
		if size += int64(len(part)); size > math.MaxUint32 {
			form = ifd.Big
			break
		}
	}
	header = make([]byte, tiffHeaderBytes)
	copy(header, form.Header(tiffAlign(end)))
	return header, tiffTrailer(pages, end, form)
}

func tiffTrailer(pages []*placed, end int64, form ifd.Form) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		at := tiffAlign(end)
		if !yield(make([]byte, at-end)) {
			return
		}
		for i, page := range pages {
			directory := form.Encode(page.tiffFields(form), at, i+1 < len(pages))
			if at += int64(len(directory)); !yield(directory) {
				return
			}
		}
	}
}

func (p *placed) tiffFields(form ifd.Form) ifd.Directory {
	const tagProfile, straightAlpha, signed, float = 34675, 2, 2, 3
	m, fields := p.Image, ifd.Directory{}
	if !p.Untagged {
		fields = p.exifFields(TIFF)
	}
	if p.isPhoto() {
		fields[tagProfile] = ifd.Blob(p.profile())
	}
	fields.SetStrips(ifd.Strips{Width: p.width(), Height: p.height(), Channels: m.Channels, Bits: p.bits(), Start: p.start, Rows: p.bandRows()}, form)
	if fields[tiff.TagPhotometric] = ifd.Shorts(minIsBlack); m.Channels >= 3 {
		fields[tiff.TagPhotometric] = ifd.Shorts(rgb)
	}
	if m.Channels%2 == 0 {
		fields[tiff.TagExtraSamples] = ifd.Shorts(straightAlpha)
	}
	if m.Sample.Signed() {
		format := signed
		if m.Sample == messages.Float32 {
			format = float
		}
		fields[tiff.TagFormat] = ifd.Shorts(slices.Repeat([]int{format}, m.Channels)...)
	}
	return fields
}

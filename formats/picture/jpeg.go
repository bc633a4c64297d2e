package picture

import (
	"bytes"
	"cmp"
	"context"
	"image"
	"image/jpeg"
	"io"
	"slices"

	"github.com/pixelbaton/baton/kernels"
)

// The markers of ITU-T T.81, each of which follows a byte of 0xff.
const (
	markerFrame    = 0xc0
	markerRestart  = 0xd0 // and the next seven, in rotation
	markerStart    = 0xd8
	markerEnd      = 0xd9
	markerScan     = 0xda
	markerInterval = 0xdd
	markerEXIF     = 0xe1
	markerICC      = 0xe2
)

// The EXIF fields must fit in one segment, whose length counts itself and the name.
const (
	exifName      = "Exif\x00\x00"
	mostEXIFBytes = 0xffff - 2 - len(exifName)
)

// jpegBandUnits is the height of a band.
const jpegBandUnits = 4

// jpegUnit returns the side of the squares that are coded. The standard encoder halves the resolution of colour.
func (p *Picture) jpegUnit() int {
	if p.Image.Channels == 1 {
		return 8
	}
	return 16
}

// encodeJPEG runs the standard encoder on each band, and joins the bands' scans with restart
// markers, at which a decoder forgets its state just as a new encoder has none.
func (p *Picture) encodeJPEG(ctx context.Context, w io.Writer, quality int) error {
	rows := jpegBandUnits * p.jpegUnit()
	options := &jpeg.Options{Quality: cmp.Or(quality, defaultQuality)}
	return p.writeBands(ctx, w, rows, func(top, bottom int) []byte {
		var file bytes.Buffer
		_ = jpeg.Encode(&file, p.band(top, bottom), options) // the size is checked, and a buffer takes every write
		segments, scan := splitJPEG(file.Bytes())
		before := []byte{0xff, markerRestart + byte(top/rows-1)%8}
		if top == 0 {
			before = p.jpegHeader(segments)
		}
		if bottom < p.height() {
			scan = bytes.TrimSuffix(scan, []byte{0xff, markerEnd})
		}
		return append(before, scan...)
	})
}

// splitJPEG returns a file's segments, up to the header of its one scan, and all that follows.
func splitJPEG(file []byte) (segments [][]byte, scan []byte) {
	for scan = file[2:]; ; {
		segment := scan[:2+int(big.Uint16(scan[2:]))]
		segments, scan = append(segments, segment), scan[len(segment):]
		if segment[1] == markerScan {
			return segments, scan
		}
	}
}

// jpegHeader turns the first band's segments into those of the whole picture.
func (p *Picture) jpegHeader(segments [][]byte) []byte {
	const heightInFrame = 5
	unitsInBand := (p.width() + p.jpegUnit() - 1) / p.jpegUnit() * jpegBandUnits
	header := []byte{0xff, markerStart}
	if !p.Untagged {
		header = append(header, jpegSegment(markerEXIF, exifName, p.exifFields(JPEG).Encode())...)
	}
	if p.isPhoto() {
		header = append(header, jpegSegment(markerICC, "ICC_PROFILE\x00\x01\x01", p.profile())...) // part 1 of 1
	}
	header = append(header, jpegSegment(markerInterval, "", big.AppendUint16(nil, uint16(unitsInBand)))...)
	for _, segment := range segments {
		if segment[1] == markerFrame {
			big.PutUint16(segment[heightInFrame:], uint16(p.height()))
		}
		header = append(header, segment...)
	}
	return header
}

func jpegSegment(marker byte, name string, data []byte) []byte {
	return slices.Concat(big.AppendUint16([]byte{0xff, marker}, uint16(2+len(name)+len(data))), []byte(name), data)
}

// band returns rows in a type for which the standard encoder has a fast path.
func (p *Picture) band(top, bottom int) image.Image {
	const channels = 3
	rows, bounds := p.rows(top, bottom), image.Rect(0, 0, p.width(), bottom-top)
	if p.Image.Channels == 1 {
		return &image.Gray{Pix: rows, Stride: p.width(), Rect: bounds}
	}
	band := image.NewRGBA(bounds)
	if p.bits() == 16 {
		deep := kernels.View[uint16](rows)
		rows = make([]byte, len(deep))
		for i, sample := range deep {
			rows[i] = uint8((uint32(sample) + 128) / 257)
		}
	}
	for to := band.Pix; len(rows) >= channels && len(to) >= 4; rows, to = rows[channels:], to[4:] {
		to[0], to[1], to[2], to[3] = rows[0], rows[1], rows[2], 0xff
	}
	return band
}

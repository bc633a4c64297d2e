package ifd

import (
	"maps"
	"slices"
)

// Strips are the rows of an uncompressed image, which follow each other from Start on.
type Strips struct {
	Width, Height, Channels, Bits int

	Start int64
	Rows  int // in one strip
}

// SetStrips adds the fields that describe an image.
func (d Directory) SetStrips(s Strips, form Form) {
	var offsets, sizes []int64
	rowBytes := int64(s.Width * s.Channels * s.Bits / 8)
	for top := 0; top < s.Height; top += s.Rows {
		offsets, sizes = append(offsets, s.Start+int64(top)*rowBytes), append(sizes, int64(min(s.Rows, s.Height-top))*rowBytes)
	}
	maps.Copy(d, Directory{
		256: Long(s.Width),
		257: Long(s.Height),
		258: Shorts(slices.Repeat([]int{s.Bits}, s.Channels)...),
		259: Shorts(1), // no compression
		273: form.words(offsets),
		277: Shorts(s.Channels),
		278: Long(min(s.Rows, s.Height)),
		279: form.words(sizes),
		284: Shorts(1), // channels interleaved
	})
}

package raw

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/internal/sys/libraw"
)

// findHole looks for a stretch of a mosaic that a failing card or copy has left as zeros, which the
// decoder of an uncompressed file cannot notice. Whole rows of zeros inside the picture are a hole
// if black is well above zero. Otherwise they could be a black band, and count only if they begin
// or end within a row and the rows around have no zero at all. Zeros up to the last row could be a
// sensor's margin, and count only if they are more than that.
func findHole(samples libraw.Samples, meta *Meta) error {
	const leastRows, widestMargin, clearBlack = 2, 64, 16
	for first := 2; first < samples.Height; first++ {
		end := first
		for end < samples.Height && !slices.ContainsFunc(samples.Row(end), func(v uint16) bool { return v != 0 }) {
			end++
		}
		if end-first >= leastRows && first > 2 && (end+1 < samples.Height || end-first > widestMargin) {
			hasZero := func(y int) bool { return y < samples.Height && slices.Contains(samples.Row(y), 0) }
			ragged := (hasZero(first-1) || hasZero(end)) && !hasZero(first-2) && !hasZero(end+1)
			if ragged || slices.Min(meta.Black.Values) >= clearBlack {
				return fmt.Errorf("%w: rows %d to %d hold only zeros", libraw.ErrCorrupt, first, end-1)
			}
		}
		first = end
	}
	return nil
}

// fillDeadPixels replaces each zero with the mean of the pixels of its colour within two places.
func fillDeadPixels(pixels []uint16, width int, pattern *Pattern) {
	height := len(pixels) / width
	for i, value := range pixels {
		if value != 0 {
			continue
		}
		x, y := i%width, i/width
		sum, count := 0, 0
		for ny := max(y-2, 0); ny < min(y+3, height); ny++ {
			for nx := max(x-2, 0); nx < min(x+3, width); nx++ {
				if neighbour := pixels[ny*width+nx]; neighbour != 0 && pattern.At(nx, ny) == pattern.At(x, y) {
					sum += int(neighbour)
					count++
				}
			}
		}
		pixels[i] = uint16(sum / max(count, 1))
	}
}

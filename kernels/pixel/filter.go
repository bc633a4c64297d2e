package pixel

// The colours of a [Filter].
const (
	Red = iota
	Green
	Blue
)

// Period is a distance at which every colour filter array repeats.
const Period = 6

// A Filter gives the colour of each photosite of a mosaic, in two bits, a word a row.
type Filter [Period]uint32

// FilterOf packs the colours that a function gives.
func FilterOf(colour func(x, y int) int) Filter {
	var filter Filter
	for y := range Period {
		for x := range Period {
			filter[y] |= uint32(colour(x, y)) << (2 * x)
		}
	}
	return filter
}

// At returns a photosite's colour. The pattern goes on for two periods above and left of the picture.
func (f *Filter) At(x, y int) int {
	return int(f.From(x, y) & 3)
}

// From returns the colours of a period of photosites in a row, the first in the lowest two bits.
func (f *Filter) From(x, y int) uint32 {
	row := f[uint32(y+2*Period)%Period]
	return (row | row<<(2*Period)) >> (uint32(x+2*Period) % Period * 2)
}

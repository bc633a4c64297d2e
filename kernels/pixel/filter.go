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
	return int(f[uint(y+2*Period)%Period] >> (uint(x+2*Period) % Period * 2) & 3)
}

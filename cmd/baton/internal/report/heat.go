package report

import (
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
)

// viridis holds evenly spaced colours of the scale by Stéfan van der Walt and Nathaniel Smith (CC0).
// The page's legend repeats them, and the colour of lost cells.
var viridis = [...][3]float64{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}

var lostColour = color.NRGBA{R: 154, G: 160, B: 174, A: 255}

func heatColour(fraction float64) color.NRGBA {
	position := fraction * float64(len(viridis)-1)
	stop := min(int(position), len(viridis)-2)
	mix := func(channel int) uint8 {
		from, to := viridis[stop][channel], viridis[stop+1][channel]
		return uint8(math.Round(from + (to-from)*(position-float64(stop))))
	}
	return color.NRGBA{R: mix(0), G: mix(1), B: mix(2), A: 255}
}

// The palette of a heat map.
const awaitedShade, lostShade, firstShade, shades = 0, 1, 2, 254

func heatPalette() color.Palette {
	palette := color.Palette{awaitedShade: color.NRGBA{}, lostShade: lostColour}
	for i := range shades {
		palette = append(palette, heatColour(float64(i)/(shades-1)))
	}
	return palette
}

// heatShade gives what lies beyond either end of the scale the colour of that end.
func heatShade(share float64) uint8 {
	return firstShade + uint8(math.Round((shades-1)*min(max(share, 0), 1)))
}

// A heat map is the picture of a scan's scores.
type heat struct {
	image  template.URL
	scores spread
	best   int // the place in the map of the first frame with the greatest score, if there are scores
}

func heatOf(m *centring.Map) (h heat, err error) {
	picture := image.NewPaletted(image.Rect(0, 0, m.Columns, m.Rows), heatPalette())
	for _, at := range m.Lost {
		picture.Pix[at] = lostShade
	}
	scored := func(at int) bool { return m.Frames[at] >= 0 && picture.Pix[at] != lostShade }
	for at, score := range m.Scores {
		if scored(at) {
			if best := m.Scores[h.best]; h.scores.count == 0 || score > best || score == best && m.Frames[at] < m.Frames[h.best] {
				h.best = at
			}
			h.scores.merge(single(float64(score)))
		}
	}
	for at, score := range m.Scores {
		if scored(at) {
			picture.Pix[at] = heatShade((float64(score) - h.scores.least) / max(h.scores.greatest-h.scores.least, 1))
		}
	}
	h.image, err = DataURL(picture, png.DefaultCompression)
	return h, err
}

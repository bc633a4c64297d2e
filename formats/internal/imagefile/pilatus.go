package imagefile

import (
	"math"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// readPilatus reads the "# Key value" lines that DECTRIS detectors put in CBF and TIFF files, and
// reports whether there were any.
func (h *Header) readPilatus(text string) (found bool) {
	separator := func(r rune) bool { return r <= ' ' || strings.ContainsRune("#:=,()", r) }
	swung := false
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		words := strings.FieldsFunc(line, separator)
		if !strings.HasPrefix(strings.TrimSpace(line), "#") || len(words) < 2 {
			continue
		}
		g := &h.Geometry
		switch values := append(words[1:], "", "", "", "", ""); strings.ToLower(words[0]) {
		case "pixel_size": // 172e-6 m x 172e-6 m
			g.PixelX, g.PixelY = length(values[0], values[1], 1), length(values[3], values[4], 1)
			found = true
		case "wavelength":
			g.Wavelength = length(values[0], values[1], input.Angstrom)
		case "detector_distance":
			g.Distance = length(values[0], values[1], 1)
		case "detector_2theta":
			swung = math.Abs(number(values[0])) > input.MaxTilt
		case "beam_xy":
			g.BeamX, g.BeamY = number(values[0]), number(values[1])
		case "count_cutoff":
			h.Limit, found = int64(min(max(number(values[0]), 0), 1<<62)), true
		}
	}
	if swung {
		h.Geometry.Distance = 0
	}
	return found
}

func number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// length converts to a unit, given in metres, which a value with none is taken to be in.
func length(value, unit string, want float64) float64 {
	if unit == "" {
		return math.Abs(number(value))
	}
	return math.Abs(number(value)) * (input.Metres(unit) / want)
}

package imagefile

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// describeEDF reads the keys of ESRF's programs: Lima, SPEC and the SAXS package.
func (image *Image) describeEDF(k keys) {
	const leastMargin = 0.1
	image.dummy = dummy{number(k["dummy"]), max(number(k["ddummy"]), leastMargin)}
	shot := &image.Shot
	if since := number(k["time_of_day"]); since > 0 && since < 1e10 {
		shot.Start = time.UnixMicro(int64(math.Round(since * 1e6))).UTC()
	} else {
		shot.Start = cmp.Or(parseTime(k["time"]), parseTime(k["date"]), shot.Start)
	}
	image.takeExposure(k)
	if names, positions := strings.Fields(k["motor_mne"]), strings.Fields(k["motor_pos"]); len(names) == len(positions) {
		for i, name := range names {
			if position, ok := input.ParseNumber(positions[i]); ok {
				shot.Motors = append(shot.Motors, frame.Motor{Name: name, Position: position})
			}
		}
	}
	image.placeEDF(k)
}

// quantity parts a value from its unit, which may follow a space or an underscore.
func (k keys) quantity(name string) (value, unit string) {
	value, unit, _ = strings.Cut(strings.Replace(k[name], "_", " ", 1), " ")
	return value, strings.TrimSpace(unit)
}

// placeEDF reads the SAXS package's geometry. Its lengths are in metres, and one that cannot be so
// comes from a program that means something else by the key.
func (h *Header) placeEDF(k keys) {
	metres := func(name string, greatest float64) float64 {
		value, unit := k.quantity(name)
		if found := length(value, unit, 1); found < greatest {
			return found
		}
		return 0
	}
	pixels := func(name string) float64 {
		if value, unit := k.quantity(name); unit == "" || strings.HasPrefix(unit, "pix") {
			return number(value)
		}
		return 0
	}
	g := &h.Series.Geometry
	g.Wavelength = cmp.Or(metres("wavelength", 1e-6)/input.Angstrom, g.Wavelength)
	g.PixelX, g.PixelY = cmp.Or(metres("psize_1", 0.02), g.PixelX), cmp.Or(metres("psize_2", 0.02), g.PixelY)
	if k["sampledistance"] == "" {
		return
	}
	g.Distance, g.BeamX, g.BeamY = metres("sampledistance", 50), pixels("center_1"), pixels("center_2")
	for _, plain := range [...]struct{ name, value string }{
		{"DetectorRotation_1", "0"}, {"DetectorRotation_2", "0"}, {"DetectorRotation_3", "0"}, {"Offset_1", "0"}, {"Offset_2", "0"},
		{"RasterOrientation", "1"}, {"ProjectionType", "saxs"}, {"AxisType_1", "distance"}, {"AxisType_2", "distance"},
	} {
		value, _ := k.quantity(strings.ToLower(plain.name))
		if figure, ok := input.ParseNumber(value); value == "" || strings.EqualFold(value, plain.value) || ok && figure == number(plain.value) {
			continue
		}
		g.Distance, g.BeamX, g.BeamY = 0, 0, 0
		h.Series.Unplaced = fmt.Sprintf("the EDF header has %s = %.40s, which Baton does not apply", plain.name, value)
		return
	}
}

package demo

import (
	"math"
	"math/rand/v2"

	"github.com/pixelbaton/baton/internal/stills"
)

// An EIGER2's modules, and the settings of the experiment.
const (
	moduleWidth, moduleHeight = 1028, 512
	gapWidth, gapHeight       = 12, 38
	pixelSize                 = 75e-6  // metres
	wavelength                = 0.9763 // ångström
	saturation                = 46051
	errorMarker               = math.MaxUint16
)

// The bits of the mask.
const (
	gapBit  = 1 << 0
	deadBit = 1 << 1
	userBit = 1 << 8
)

// The background's mean is one of some levels, and a pixel's count one of so many quantiles of the
// Poisson distribution of that mean. The last level holds the error marker.
const (
	levels, quantileBits = 64, 12
	markerLevel          = levels - 1
	brightest            = 1.6 // photons a pixel
)

type experiment struct {
	Options
	width, height          int
	beamX, beamY, distance float64 // pixels

	crystals  *stills.Experiment
	mask      []uint32
	level     []uint8
	quantiles [levels][1 << quantileBits]uint16
}

func (e *experiment) frames() int { return e.Columns * e.Rows }

func newExperiment(options Options) *experiment {
	e := &experiment{
		Options: options,
		width:   options.Across*(moduleWidth+gapWidth) - gapWidth, height: options.Down*(moduleHeight+gapHeight) - gapHeight,
	}
	e.beamX, e.beamY, e.distance = 0.485*float64(e.width), 0.47*float64(e.height), 0.9*float64(max(e.width, e.height))
	e.crystals = e.newCrystals()
	e.tabulatePoisson()
	e.mask, e.level = make([]uint32, e.width*e.height), make([]uint8, e.width*e.height)
	byRadius := e.backgroundByRadius()
	for y := range e.height {
		for x := range e.width {
			dx, dy := float64(x)+0.5-e.beamX, float64(y)+0.5-e.beamY
			i, radius := y*e.width+x, math.Sqrt(dx*dx+dy*dy)
			switch {
			case x%(moduleWidth+gapWidth) >= moduleWidth || y%(moduleHeight+gapHeight) >= moduleHeight:
				e.mask[i], e.level[i] = gapBit, markerLevel
			case radius < 0.015*e.distance || dx < 0 && math.Abs(dy) < 0.004*e.distance: // the beam stop and its arm
				e.mask[i] = userBit
			default:
				e.level[i] = byRadius[int(radius)]
			}
		}
	}
	random := rand.New(rand.NewPCG(0, 0))
	for range 12 * e.Across * e.Down {
		i := random.IntN(len(e.mask))
		e.mask[i], e.level[i] = e.mask[i]|deadBit, markerLevel
	}
	return e
}

// backgroundByRadius gives the level of air scatter, and of the ring of water at 3.3 Å.
func (e *experiment) backgroundByRadius() []uint8 {
	byRadius := make([]uint8, e.width+e.height)
	for radius := range byRadius {
		inverseD := 2 * math.Sin(math.Atan(float64(radius)/e.distance)/2) / wavelength
		ring := (inverseD - 1/3.3) / 0.055
		byRadius[radius] = uint8(math.Round((markerLevel - 1) * min(0.08+0.6*math.Exp(-7*inverseD)+0.45*math.Exp(-ring*ring), 1)))
	}
	return byRadius
}

func (e *experiment) tabulatePoisson() {
	for level := range e.quantiles {
		mean := brightest * float64(level) / (markerLevel - 1)
		count, term := 0, math.Exp(-mean)
		below := term
		for i := range e.quantiles[level] {
			for below < (float64(i)+0.5)/(1<<quantileBits) {
				count++
				term *= mean / float64(count)
				below += term
			}
			if e.quantiles[level][i] = uint16(count); level == markerLevel {
				e.quantiles[level][i] = errorMarker
			}
		}
	}
}

func (e *experiment) expose(pixels []uint16, frame int) {
	const perDraw = 64 / quantileBits
	source := rand.NewPCG(1, uint64(frame))
	for first := 0; first < len(pixels); first += perDraw {
		draw := source.Uint64()
		for i := first; i < min(first+perDraw, len(pixels)); i++ {
			pixels[i] = e.quantiles[e.level[i]%levels][draw%(1<<quantileBits)]
			draw >>= quantileBits
		}
	}
	if scale := e.patchInBeam(frame); scale > 0 {
		e.diffract(pixels, rand.New(source), scale)
	}
}

// patchInBeam is 1 at the middle of a patch of crystals that lies aslant in the scan, and 0 outside it.
func (e *experiment) patchInBeam(frame int) float64 {
	x := (float64(frame%e.Columns)+0.5)/float64(e.Columns) - 0.56
	y := (float64(frame/e.Columns)+0.5)/float64(e.Rows) - 0.45
	along, across := (0.85*x+0.53*y)/0.48, (0.85*y-0.53*x)/0.3
	return max(1-along*along-across*across, 0)
}

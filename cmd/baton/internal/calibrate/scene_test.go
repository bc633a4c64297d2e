package calibrate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sort"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pixelbaton/baton/formats/poni"
)

const pixel = 1e-4

// A scene is a powder before a square detector. Its lengths are in pixels, and its angles in degrees.
type scene struct {
	powder                 string
	wavelength             float64
	side                   int
	beamX, beamY, distance float64
	rot1, rot2             float64

	// width is the rings' at half their height. A height of 0 stands for 500 counts.
	width, height float64

	// spoilt adds a sloping background, a beam stop, a gap and hot pixels. grainy lets the rings vary round the beam.
	spoilt, grainy bool
}

func (s scene) calibration() poni.Calibration {
	rot1, rot2 := s.rot1*math.Pi/180, s.rot2*math.Pi/180
	return poni.Calibration{
		Distance: s.distance * pixel, Rot1: rot1, Rot2: rot2, Pixel1: pixel, Pixel2: pixel, Wavelength: s.wavelength * 1e-10,
		Poni1: (s.beamY - s.distance*math.Tan(rot2)/math.Cos(rot1)) * pixel, Poni2: (s.beamX + s.distance*math.Tan(rot1)) * pixel,
	}
}

// guess returns the scene with no tilts, its beam so many pixels off, and its distance so many times as long.
func (s scene) guess(off, factor float64) poni.Calibration {
	s.beamX, s.beamY, s.distance, s.rot1, s.rot2 = s.beamX+0.6*off, s.beamY-0.8*off, s.distance*factor, 0, 0
	return s.calibration()
}

// twoTheta is that of a position, by the formula in pyFAI's documentation.
func twoTheta(c poni.Calibration, x, y float64) float64 {
	p1, p2 := y*c.Pixel1-c.Poni1, x*c.Pixel2-c.Poni2
	along := p1*math.Sin(c.Rot2) - p2*math.Cos(c.Rot2)*math.Sin(c.Rot1) + c.Distance*math.Cos(c.Rot1)*math.Cos(c.Rot2)
	return math.Acos(along / math.Sqrt(p1*p1+p2*p2+c.Distance*c.Distance))
}

func (s scene) picture(t *testing.T, seed uint64) *Picture {
	random, c, height := rand.New(rand.NewPCG(seed, 1)), s.calibration(), cmp.Or(s.height, 500)
	var angles, heights, grains []float64
	for _, spacing := range recordedSpacings(t)[s.powder] {
		if sin := s.wavelength / 2 / spacing; sin < 1 {
			angles, heights = append(angles, 2*math.Asin(sin)), append(heights, height*(0.2+0.8*random.Float64()))
		}
	}
	for range 300 {
		grains = append(grains, 4*math.Pow(random.Float64(), 6))
	}
	p, sigma := &Picture{Width: s.side, Height: s.side, Frames: 1}, s.width/2.355/s.distance
	for i := range s.side * s.side {
		x, y := float64(i%s.side)+0.5, float64(i/s.side)+0.5
		angle, mean := twoTheta(c, x, y), height/20
		for ring := sort.SearchFloat64s(angles, angle-5*sigma); ring < len(angles) && angles[ring] < angle+5*sigma; ring++ {
			value := heights[ring] * math.Exp(-square((angle-angles[ring])/sigma)/2)
			if s.grainy {
				value *= grains[(int((math.Atan2(y-s.beamY, x-s.beamX)+math.Pi)*47)+71*ring)%len(grains)]
			}
			mean += value
		}
		if s.spoilt {
			mean += 2 * height * x / float64(s.side)
			switch {
			case random.IntN(3000) == 0:
				mean = 200 * height
			case int(y)%150 > 140:
				mean = 0
			case x > s.beamX && math.Abs(y-s.beamY-(x-s.beamX)/3) < 6:
				mean /= 30
			}
		}
		p.Values = append(p.Values, float32(distuv.Poisson{Lambda: mean, Src: random}.Rand()))
	}
	return p
}

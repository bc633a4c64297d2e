package calibrate

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/detector"
)

const angstrom = 1e-10

func setupOf(c poni.Calibration, width, height int) (*geometry.Setup, error) {
	setup, err := detector.Geometry{Poni: c}.Place(nil, width, height)
	if err != nil {
		return nil, err
	}
	return setup, setup.Check(width, height)
}

// calibrationOf describes a setup as pyFAI would, for frames of a size. Given is any .poni that the setup came from,
// whose orientation and parallax are kept.
func calibrationOf(setup *geometry.Setup, given poni.Calibration, width, height int) (poni.Calibration, error) {
	const mostSkew = 1e-4
	if len(setup.Panels) != 1 {
		return given, fmt.Errorf("the detector has %d panels, and a .poni holds one: if they lie on one grid of pixels, give a rough --poni", len(setup.Panels))
	}
	panel, c := setup.Panels[0], given
	if math.Abs(panel.Fast.Unit().Dot(panel.Slow.Unit())) > mostSkew {
		return given, errors.New("the detector's rows and columns are not at right angles, which a .poni cannot say")
	}
	if given.Distance == 0 {
		// Only a mirrored detector needs an orientation, which pyFAI before 2024 does not know.
		if panel.Fast.Cross(panel.Slow).Dot(panel.Normal()) < 0 {
			c.Flip1, c.Flip2 = panel.Slow.Y > 0, panel.Slow.Y <= 0
		}
		up := panel.Slow.Scaled(-direction(c.Flip1))
		c.Rot3 = rounded(math.Atan2(up.X, up.Y))
	}
	c.Detector, c.Wavelength = "", rounded(setup.Beam.Wavelength*angstrom)
	c.Pixel1, c.Pixel2 = rounded(panel.Slow.Length()), rounded(panel.Fast.Length())
	return placed(c, &panel, width, height), nil
}

// placed returns a calibration with the distance, the point of normal incidence and the tilts of a panel.
func placed(c poni.Calibration, panel *geometry.FlatPanel, width, height int) poni.Calibration {
	normal := panel.Normal()
	x, y, _ := panel.Meets(normal)
	if c.Flip1 {
		y = float64(height) - y
	}
	if c.Flip2 {
		x = float64(width) - x
	}
	c.Distance, c.Poni1, c.Poni2 = rounded(panel.Distance()), rounded(y*c.Pixel1), rounded(x*c.Pixel2)
	c.Rot1 = rounded(math.Atan2(-direction(c.Flip2)*panel.Fast.Unit().Z, normal.Z))
	c.Rot2 = rounded(math.Asin(direction(c.Flip1) * panel.Slow.Unit().Z))
	return c
}

func direction(flipped bool) float64 {
	if flipped {
		return -1
	}
	return 1
}

// rounded drops the digits that only rounding has made, so that a given value comes out as it went in.
func rounded(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 13, 64), 64)
	if math.Abs(value) < 1e-15 {
		return 0
	}
	return value
}

// Package poni reads and writes the geometry that pyFAI saves in .poni files, versions 1 to 3.
// Users need it only to read or write one themselves.
package poni

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// maxMiB is a thousand times the size of a real file.
const maxMiB = 1

// A Calibration places a flat detector as pyFAI does. Axis 1 counts rows and axis 2 columns.
type Calibration struct {
	Distance float64 `toml:"distance" help:"From the sample to the point of normal incidence, in metres." min:"0"`
	Poni1    float64 `toml:"poni1" help:"The point of normal incidence along axis 1, in metres."`
	Poni2    float64 `toml:"poni2" help:"The point of normal incidence along axis 2, in metres."`
	Rot1     float64 `toml:"rot1" help:"Rotation about axis 1, in radians."`
	Rot2     float64 `toml:"rot2" help:"Rotation about axis 2, in radians."`
	Rot3     float64 `toml:"rot3" help:"Rotation about the beam, in radians."`

	// These are 0 where the file does not give them.
	Wavelength float64 `toml:"wavelength" help:"In metres." min:"0"`
	Pixel1     float64 `toml:"pixel1" help:"The height of a pixel, in metres." min:"0"`
	Pixel2     float64 `toml:"pixel2" help:"The width of a pixel, in metres." min:"0"`

	// Flip1 and Flip2 stand for pyFAI's orientation.
	Flip1 bool `toml:"flip1" help:"Axis 1 starts at the last row."`
	Flip2 bool `toml:"flip2" help:"Axis 2 starts at the last column."`

	// Detector is set only where the file gives no pixel size, and [Calibration.PixelSize] knows the name.
	Detector string `toml:"detector" help:"pyFAI's name for the detector, which stands for its pixel size."`

	Sensor   geometry.Sensor `toml:"sensor" help:"What the detector is made of."`
	Parallax bool            `toml:"parallax" help:"Correct profiles for the depth at which the sensor counts photons."`
}

// ReadFile reads a .poni file. Its errors name the file.
func ReadFile(path string) (Calibration, error) {
	return input.ParseText(path, maxMiB, parse)
}

// parse takes the last value of a repeated key, since pyFAI appends each new calibration to the file.
func parse(text string) (Calibration, error) {
	parsed := parser{seen: map[string]bool{}}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(lines, "\n") {
		if err := parsed.line(strings.TrimSpace(line)); err != nil {
			return Calibration{}, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	for _, key := range []string{"Distance", "Poni1", "Poni2", "Rot1", "Rot2", "Rot3"} {
		if !parsed.seen[strings.ToLower(key)] {
			return Calibration{}, fmt.Errorf("not a whole .poni file: it has no line %q", key+": ...")
		}
	}
	if err := parsed.nameDetector(); err != nil {
		return Calibration{}, err
	}
	return parsed.Calibration, parsed.check()
}

type parser struct {
	Calibration
	seen map[string]bool

	detectorName string
	binning      []float64
}

func (p *parser) line(line string) error {
	name, value, ok := strings.Cut(line, ":")
	if !ok || strings.HasPrefix(line, "#") {
		return nil
	}
	key, value := strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
	p.seen[key] = true
	switch key {
	case "poni_version":
		if version, _ := strconv.ParseFloat(value, 64); !slices.Contains([]float64{1, 2, 2.1, 3}, version) {
			return fmt.Errorf("version %.20q is not supported: only 1, 2, 2.1 and 3 are", value)
		}
		p.Parallax = false // an earlier calibration's
	case "parallax":
		var err error
		if p.Parallax, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
			return fmt.Errorf("%s is %.40q: want True or False", name, value)
		}
	case "detector":
		p.detectorName = value
	case "detector_config":
		return p.detector(value)
	case "splinefile":
		return refuseDistortion(value)
	}
	field := p.number(key)
	if field == nil || key == "wavelength" && value == "None" {
		return nil
	}
	number, ok := input.ParseNumber(value)
	if !ok {
		return fmt.Errorf("%s is %.40q: want a number with a decimal point and no unit", name, value)
	}
	*field = number
	return nil
}

// number returns the field that a key sets, or nil.
func (p *parser) number(key string) *float64 {
	return map[string]*float64{
		"distance": &p.Distance, "poni1": &p.Poni1, "poni2": &p.Poni2,
		"rot1": &p.Rot1, "rot2": &p.Rot2, "rot3": &p.Rot3,
		"wavelength": &p.Wavelength, "pixelsize1": &p.Pixel1, "pixelsize2": &p.Pixel2,
	}[key]
}

func (p *parser) detector(text string) error {
	var config struct {
		Pixel1, Pixel2       float64
		Orientation          int
		SplineFile, Filename string
		XOffsetFile          string `json:"x_offset_file"`
		Radius               float64
		Binning              []float64
		Sensor               geometry.Sensor
	}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return fmt.Errorf("the JSON of Detector_config: %w", err)
	}
	if config.Orientation < 0 || config.Orientation > 4 {
		return fmt.Errorf("orientation %d is not one of 1 to 4", config.Orientation)
	}
	if config.Radius != 0 {
		return errCurved
	}
	p.Pixel1, p.Pixel2, p.binning, p.Sensor = config.Pixel1, config.Pixel2, config.Binning, config.Sensor
	p.Flip1 = config.Orientation == 1 || config.Orientation == 2
	p.Flip2 = config.Orientation == 1 || config.Orientation == 4
	return errors.Join(refuseDistortion(config.SplineFile), refuseDistortion(config.Filename), refuseDistortion(config.XOffsetFile))
}

func refuseDistortion(file string) error {
	if file == "" || strings.EqualFold(file, "None") {
		return nil
	}
	return fmt.Errorf("the pixels' positions are in %.200q, and only regular grids are supported", file)
}

// check catches values in the wrong unit.
func (c Calibration) check() error {
	switch {
	case c.Distance <= 0:
		return fmt.Errorf("the distance is %g: want metres, above 0", c.Distance)
	case c.Wavelength < 0 || c.Wavelength > 1e-6:
		return fmt.Errorf("the wavelength is %g: want metres, such as 1e-10", c.Wavelength)
	case min(c.Pixel1, c.Pixel2) < 0 || max(c.Pixel1, c.Pixel2) > 0.02:
		return fmt.Errorf("a pixel is %g by %g: want metres, such as 75e-6", c.Pixel1, c.Pixel2)
	case c.Sensor.Thickness < 0 || c.Sensor.Thickness > 0.1:
		return fmt.Errorf("the sensor's thickness is %g: want metres, such as 450e-6", c.Sensor.Thickness)
	case c.Parallax && c.Sensor.AttenuationAt(1, geometry.ParallaxAsPyFAI) == 0:
		return fmt.Errorf("it asks for parallax in a sensor of %.40q, and only Si, Ge, CdTe and GaAs are supported", c.Sensor.Material)
	}
	return nil
}

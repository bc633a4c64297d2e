// Package poni reads the geometry that pyFAI saves in .poni files, versions 1, 2 and 2.1.
package poni

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is a thousand times the size of a real file.
const maxBytes = 1 << 20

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
}

// ReadFile reads a .poni file. Its errors name the file.
func ReadFile(path string) (Calibration, error) {
	file, err := os.Open(path)
	if err != nil {
		return Calibration{}, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return Calibration{}, err
	}
	calibration, err := parse(text)
	if err != nil {
		return Calibration{}, fmt.Errorf("%s: %w", path, err)
	}
	return calibration, nil
}

// parse takes the last value of a repeated key, since pyFAI appends each new calibration to the file.
func parse(data []byte) (Calibration, error) {
	if len(data) > maxBytes {
		return Calibration{}, errors.New("not a .poni file: larger than 1 MiB")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return Calibration{}, err
	}
	parsed := parser{seen: map[string]bool{}}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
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
	return parsed.Calibration, parsed.check()
}

type parser struct {
	Calibration
	seen map[string]bool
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
		if version, _ := strconv.ParseFloat(value, 64); version != 1 && version != 2 && version != 2.1 {
			return fmt.Errorf("version %.20q is not supported: only 1, 2 and 2.1 are", value)
		}
	case "detector_config":
		return p.detector(value)
	case "splinefile":
		return refuseDistortion(value)
	}
	field := p.number(key)
	if field == nil || key == "wavelength" && value == "None" {
		return nil
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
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
		Radius               float64
	}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return fmt.Errorf("the JSON of Detector_config: %w", err)
	}
	if config.Orientation < 0 || config.Orientation > 4 {
		return fmt.Errorf("orientation %d is not one of 1 to 4", config.Orientation)
	}
	if config.Radius != 0 {
		return errors.New("the detector is curved, and only flat ones are supported")
	}
	p.Pixel1, p.Pixel2 = config.Pixel1, config.Pixel2
	p.Flip1 = config.Orientation == 1 || config.Orientation == 2
	p.Flip2 = config.Orientation == 1 || config.Orientation == 4
	return errors.Join(refuseDistortion(config.SplineFile), refuseDistortion(config.Filename))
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
	}
	return nil
}

package poni

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Format returns the text of a .poni file for frames of a size, which a flipped axis is counted from. The calibration
// must give the pixel size. The file has the oldest version that can hold it, so that most releases of pyFAI read it.
// For the same reason it has the sensor only with parallax.
func Format(c Calibration, width, height int) ([]byte, error) {
	type sensor struct {
		Material  string  `json:"material"`
		Thickness float64 `json:"thickness,omitempty"`
	}
	config := struct {
		Pixel1      float64 `json:"pixel1"`
		Pixel2      float64 `json:"pixel2"`
		Shape       [2]int  `json:"max_shape"`
		Orientation int     `json:"orientation,omitempty"`
		Sensor      *sensor `json:"sensor,omitempty"`
	}{Shape: [2]int{height, width}}
	if config.Pixel1, config.Pixel2 = c.PixelSize(height); config.Pixel1 == 0 || config.Pixel2 == 0 {
		return nil, errors.New("the calibration has no pixel size")
	}
	version := "2"
	if c.Flip1 || c.Flip2 || c.Parallax {
		version, config.Orientation = "2.1", c.orientation()
	}
	if c.Parallax {
		version, config.Sensor = "3", &sensor{c.Sensor.Formula(), c.Sensor.Thickness}
	}
	detector, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "# Axis 1 counts rows and axis 2 columns. Lengths are in metres and angles in radians.\n"+
		"poni_version: %s\nDetector: Detector\nDetector_config: %s\n", version, detector)
	fmt.Fprintf(&text, "Distance: %v\nPoni1: %v\nPoni2: %v\nRot1: %v\nRot2: %v\nRot3: %v\n", c.Distance, c.Poni1, c.Poni2, c.Rot1, c.Rot2, c.Rot3)
	if c.Wavelength != 0 {
		fmt.Fprintf(&text, "Wavelength: %v\n", c.Wavelength)
	}
	if c.Parallax {
		text.WriteString("Parallax: True\n")
	}
	if _, err := parse(text.String()); err != nil {
		return nil, err
	}
	return []byte(text.String()), nil
}

func (c Calibration) orientation() int {
	switch {
	case c.Flip1 && c.Flip2:
		return 1
	case c.Flip1:
		return 2
	case c.Flip2:
		return 4
	}
	return 3
}

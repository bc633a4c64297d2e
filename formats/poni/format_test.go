package poni

import (
	"strings"
	"testing"

	"github.com/pixelbaton/baton/kernels/geometry"
)

func TestWhatIsWrittenReadsBackInTheOldestVersionThatHoldsIt(t *testing.T) {
	for want, change := range map[string]func(*Calibration){
		"poni_version: 2\nDetector: Detector\n" + `Detector_config: {"pixel1":0.000172,"pixel2":0.00016,"max_shape":[195,487]}` + "\n" + place: func(*Calibration) {},

		"poni_version: 2.1\n": func(c *Calibration) { c.Flip1, c.Flip2 = true, true },
		`"orientation":2`:     func(c *Calibration) { c.Flip1 = true },
		`"orientation":4`:     func(c *Calibration) { c.Flip2 = true },
		"poni_version: 3\n":   func(c *Calibration) { c.Parallax, c.Sensor = true, geometry.Sensor{Material: "Si", Thickness: 450e-6} },
	} {
		c := sample
		change(&c)
		text, err := Format(c, 487, 195)
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v", text, want, err)
		}
		if got, err := read(t, string(text)); err != nil || got != c {
			t.Errorf("%s reads as %+v: %v", text, got, err)
		}
	}
}

func TestNothingIsWrittenThatCouldNotBeRead(t *testing.T) {
	for _, c := range []Calibration{{Distance: 0.1}, {Pixel1: 1e-4, Pixel2: 1e-4}} {
		if text, err := Format(c, 487, 195); err == nil {
			t.Errorf("%+v gives %s", c, text)
		}
	}
}

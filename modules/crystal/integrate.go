package crystal

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal/internal/integration"
	"github.com/pixelbaton/baton/modules/detector"
)

// Integrate predicts the reflections of the lattices that [Index] finds, and sums them in the preprocessed
// frames. It gives each frame an [Integration]. A field that is zero takes its default.
type Integrate struct {
	DMin  float64    `toml:"d_min" help:"Predict nothing of finer resolution than this, in ångström. By default, to the detector's corners." min:"0"`
	Radii [3]float64 `toml:"radii" help:"Of the peak, and of the inner and outer edge of its background, in pixels. By default they follow each lattice's residual and spacing."`
	Gain  float64    `toml:"gain" help:"Counts for one photon." min:"0" max:"8000" default:"1"`

	Polarisation *float64 `toml:"polarisation" help:"1 for a horizontally polarised beam, 0 for an unpolarised one, -1 for a vertical one." min:"-1" max:"1" default:"1"`

	Geometry detector.Geometry `toml:"geometry" help:"Overrides the geometry of the file or stream."`
}

func (n Integrate) gain() float64 { return cmp.Or(n.Gain, 1) }

func (n Integrate) polarisation() float64 {
	if n.Polarisation == nil {
		return 1
	}
	return *n.Polarisation
}

// Validate reports settings that are wrong whatever the frames.
func (n Integrate) Validate() error {
	peak, inner, outer := n.Radii[0], n.Radii[1], n.Radii[2]
	switch {
	case !(n.DMin >= 0) || math.IsInf(n.DMin, 0):
		return fmt.Errorf("d_min is %g: want a number that is not negative", n.DMin)
	case !(n.Gain >= 0 && n.Gain <= integration.MaxGain):
		return fmt.Errorf("gain is %g: want 0 to %d", n.Gain, integration.MaxGain)
	case !(math.Abs(n.polarisation()) <= 1):
		return fmt.Errorf("the polarisation is %g: want -1 to 1", n.polarisation())
	case n.Radii != [3]float64{} && !(peak >= 1 && inner >= peak && outer >= inner+1 && outer <= integration.MaxRadius):
		return fmt.Errorf("the radii are %g, %g and %g: want 1 ≤ peak ≤ inner, and inner + 1 ≤ outer ≤ %d", peak, inner, outer, integration.MaxRadius)
	}
	return nil
}

// Predict returns the reflections that a still's lattices put on the panels, with no counts. The setup takes
// the place of the module's Geometry, and needs its wavelength.
func (n Integrate) Predict(lattices []Lattice, setup *geometry.Setup) ([]Reflection, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if setup == nil || len(setup.Panels) == 0 || !(setup.Beam.Wavelength > 0) {
		return nil, fmt.Errorf("%w: prediction needs a panel and the wavelength", detector.ErrNoGeometry)
	}
	pixels := 0
	for _, panel := range setup.Panels {
		pixels += panel.Width * panel.Height
	}
	predictor := n.predictor(setup, integration.MostBoxes(pixels))
	boxes, fault := boxesOf(&predictor, lattices, nil)
	if fault != 0 {
		return nil, fault
	}
	reflections := make([]Reflection, 0, len(boxes))
	for i := range boxes {
		if boxes[i].OnPanel() {
			reflections = append(reflections, unmeasured(&boxes[i].Label))
		}
	}
	return reflections, nil
}

// Results declares [Integration].
func (Integrate) Results() []modules.Result { return []modules.Result{{Value: Integration{}}} }

// Ports implements a module's optional method.
func (Integrate) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{latticesPort, framesPort}}
}

var (
	latticesPort = modules.Port{Name: "lattices", Help: "The lattices of each frame.", Record: Lattice{}}
	framesPort   = modules.Port{Name: "frames", Help: "The preprocessed frames.", Sample: messages.Int32}
)

// Output checks the settings against the frames. Integrate makes no picture.
func (n Integrate) Output(inputs []modules.Image) (modules.Image, error) {
	if err := n.Validate(); err != nil {
		return modules.Image{}, err
	}
	if len(inputs) == 0 || max(inputs[0].Width, inputs[0].Height) > integration.MaxSide {
		return modules.Image{}, fmt.Errorf("takes the lattices of frames that have at most %d pixels on a side", integration.MaxSide)
	}
	_, err := n.Geometry.SetupOf(inputs[0])
	return modules.Image{}, err
}

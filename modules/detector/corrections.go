package detector

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/modules"
)

// MonitorExposure is the monitor that stands for each frame's exposure time, in seconds.
const MonitorExposure = "exposure"

// Corrections turn a pixel's counts into (counts − dark) / (flat × monitor). A pixel whose dark is not
// finite, or whose flat is not finite and above 0, counts nowhere. A sum of frames gets the dark once for
// each, and the sum of their monitors.
type Corrections struct {
	Dark *pixelmap.Map `toml:"dark" type:"path" help:"A picture of one frame's dark signal, to subtract."`
	Flat *pixelmap.Map `toml:"flat" type:"path" help:"A picture of the pixels' relative response, to divide by."`

	// A source must be asked for the Monitor that [Corrections.MonitorName] gives.
	Monitor string `toml:"monitor" help:"What to divide each frame by: a number, exposure, or the input's data set or header key of that name."`
}

// MonitorName returns the data set or header key that the source must read for each frame, or "".
func (c Corrections) MonitorName() string {
	if _, err := strconv.ParseFloat(c.Monitor, 64); err == nil || errors.Is(err, strconv.ErrRange) || c.byExposure() {
		return ""
	}
	return c.Monitor
}

func (c Corrections) byExposure() bool { return strings.EqualFold(c.Monitor, MonitorExposure) }

// number returns the monitor of every frame, unless each has its own.
func (c Corrections) number() (value float64, fixed bool) {
	value, _ = strconv.ParseFloat(c.Monitor, 64) // one out of range is infinite, which validate refuses
	return value, c.MonitorName() == "" && !c.byExposure()
}

func (c Corrections) validate() error {
	if value, fixed := c.number(); fixed && c.Monitor != "" && usable(value) == 0 {
		return fmt.Errorf("the monitor is %s: want a number above 0", c.Monitor)
	}
	return nil
}

// reusable reports whether every batch of one shape gets the same corrections.
func (c Corrections) reusable() bool { return c.Dark == nil && c.Monitor == "" }

// suit refuses a dark or flat of another shape than the frames.
func (c Corrections) suit(frames modules.Image) error {
	for i, given := range []*pixelmap.Map{c.Dark, c.Flat} {
		if given == nil {
			continue
		}
		if width, height := given.Size(); width != frames.Width || height != frames.Height {
			return fmt.Errorf("%s has %d rows and %d columns, and the frames have %d rows and %d columns",
				strings.TrimSpace([]string{"the dark ", "the flat "}[i]+given.Name()), height, width, frames.Height, frames.Width)
		}
	}
	return nil
}

// mapOf declares a dark or a flat, which may be nil.
func mapOf(step *modules.Step, given *pixelmap.Map) modules.Buffer {
	if given == nil {
		return modules.Buffer{}
	}
	return step.Table(given.Table())
}

// summedIn returns how many frames were added up to each of these.
func summedIn(frames modules.Image) int {
	if meta, ok := frames.Meta.(*frame.Meta); ok && meta.Joined > 0 {
		return meta.Joined / frames.Frames
	}
	return 1
}

// A divisor is a frame's monitor, or why it has none.
type divisor struct {
	value float64
	err   error
}

// divisors returns one for each frame of a step's first input.
func (c Corrections) divisors(step *modules.Step) []divisor {
	frames := step.Inputs[0].Image
	all, summed := make([]divisor, frames.Frames), summedIn(frames)
	if c.Monitor == "" {
		for i := range all {
			all[i].value = 1
		}
		return all
	}
	meta, _ := frames.Meta.(*frame.Meta)
	for i := range all {
		position := i
		if step.Frames != nil {
			position = step.Frames[i]
		}
		for shot := position * summed; shot < (position+1)*summed && all[i].err == nil; shot++ {
			value, err := c.monitorOf(meta, shot)
			all[i] = divisor{all[i].value + value, err}
		}
	}
	return all
}

func (c Corrections) monitorOf(meta *frame.Meta, shot int) (float64, error) {
	value, known := c.number()
	if known {
		return value, nil
	}
	if meta == nil {
		meta = &frame.Meta{}
	}
	if shot < len(meta.Shots) && c.byExposure() {
		value = meta.Shots[shot].Exposure.Seconds()
		known = value != 0
	} else if shot < len(meta.Shots) {
		value, known = meta.Shots[shot].Monitor(c.Monitor)
	}
	if known && usable(value) != 0 {
		return value, nil
	}
	of := "this frame"
	if meta.File != "" {
		of += " of " + meta.File
	}
	if !known {
		return 0, fmt.Errorf("the monitor %s is not known for %s", c.Monitor, of)
	}
	return 0, fmt.Errorf("the monitor %s is %g for %s, and must be above 0", c.Monitor, value, of)
}

package profiles

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/formats/nxazint"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/modules/detector"
)

// A mean gathers the frames of one file, or of a file for each sector.
type mean struct {
	// first has no profile once the mean has started. part counts the means of its series, from 1.
	first Frame
	part  int
	paths []string

	sums     detector.ProfileMean
	frames   frameList
	lastFile string

	// axis has the bins' centres. stack is nil for text.
	axis  []float64
	stack *nxazint.Writer
	keeps bool // each frame's profile
}

func (m *mean) start(name Name) (err error) {
	m.axis = make([]float64, m.first.Profile.Len())
	for bin := range m.axis {
		m.axis[bin] = m.first.Profile.Centre(bin)
	}
	m.first.Profile = detector.RadialProfile{}
	if m.first.Treatment.describe(); name.format == "" {
		m.stack, err = nxazint.Create(m.paths[0], m.first.Treatment.description)
		m.keeps = !name.PerFrame()
	}
	return err
}

// takes reports whether a frame's figures mean what those before it do.
func (m *mean) takes(f *Frame) bool {
	return m.sums.Takes(f.Profile) && (f.Treatment == m.first.Treatment || f.Treatment.Settings == m.first.Treatment.Settings)
}

func (m *mean) add(f *Frame) error {
	m.sums.Add(f.Profile)
	m.frames.add(f.Number, f.Frames)
	if m.lastFile = cmp.Or(f.LastFile, f.File); m.keeps {
		return m.stack.AddFrame(f.Number, m.curve(f.Profile, f.Profile.At))
	}
	return nil
}

func (m *mean) curve(p detector.RadialProfile, at func(bin int) detector.Measurement) *curve.Curve {
	c := &curve.Curve{Unit: p.Unit, X: m.axis, Y: make([]float64, len(m.axis))}
	if p.HasErrors {
		c.Error = make([]float64, len(m.axis))
	}
	for bin := range c.Y {
		measured := at(bin)
		if c.Y[bin] = measured.Intensity; p.HasErrors {
			c.Error[bin] = measured.Error
		}
	}
	return c
}

// unknownBins counts those that have no intensity.
func (m *mean) unknownBins() (count int) {
	p := m.sums.Profile()
	for bin := range m.axis {
		if math.IsNaN(p.At(bin).Intensity) {
			count++
		}
	}
	return count
}

// title says whose profile it is.
func (m *mean) title(partial bool) string {
	f := &m.first
	input := f.File
	if f.Series.Live {
		input = "series " + f.Series.Name
	} else if m.lastFile != f.File {
		input += " to " + m.lastFile
	}
	if f.Channel != "" {
		input += ", channel " + f.Channel
	}
	title := fmt.Sprintf("input: %s; frames: %s", input, &m.frames)
	if f.Frames > 1 {
		title += fmt.Sprintf(", in sums of %d", f.Frames)
	}
	if partial {
		title += "; partial: the series was cut short"
	}
	return title
}

// files gives a function that writes each. They may run at once.
func (m *mean) files(name Name, partial bool) iter.Seq[func() error] {
	return func(yield func(func() error) bool) {
		p := m.sums.Profile()
		for sector, path := range m.paths {
			title, at := m.title(partial), p.At
			if name.has(sectorField) {
				from, to := p.SectorRange(sector)
				title += fmt.Sprintf("; sector %d, from %g to %g degrees", sector, from, to)
				at = func(bin int) detector.Measurement { return p.Cell(sector, bin) }
			}
			if !yield(func() error { return m.write(path, name.format, m.curve(p, at), title, partial) }) {
				return
			}
		}
	}
}

func (m *mean) write(path string, format curve.Format, c *curve.Curve, title string, partial bool) error {
	if m.stack != nil {
		return m.stack.Finish(c, title, partial)
	}
	const commentBytes, rowBytes = 2048, 50
	text, err := c.Append(make([]byte, 0, commentBytes+rowBytes*len(c.X)), format, slices.Concat([]string{title}, m.first.Treatment.comments)...)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return outfile.WriteWhole(path, text)
}

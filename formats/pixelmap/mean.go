package pixelmap

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/pixelfile"
)

// A mean adds up the frames of a file. A pixel that is unknown in any of them has a sum that is not finite.
type mean struct {
	limits pixelfile.Limits
	name   string
	files  []string

	width, height, frames int
	sums                  []float64
	bytes                 int64
}

// admit counts frames that are about to be added, unless they are too large or unlike the first.
func (m *mean) admit(frames, width, height int, element input.Element) error {
	if m.frames > 0 && (width != m.width || height != m.height) {
		return fmt.Errorf("not usable: frame %d of %s has the shape (%d, %d), and the first (%d, %d)", m.frames, m.name, height, width, m.height, m.width)
	}
	m.bytes += int64(frames) * int64(width*height*element.Bytes)
	if err := m.limits.Admit(m.name, max(m.bytes, int64(4*width*height))); err != nil {
		return err
	}
	if m.frames == 0 {
		m.width, m.height, m.sums = width, height, make([]float64, width*height)
	}
	m.frames += frames
	return nil
}

// add adds a frame of little-endian values.
func (m *mean) add(values []byte, element input.Element, series *frame.Series) {
	var uncovered []byte
	if series.Uncovered != nil {
		uncovered = series.Uncovered.Table().Bytes()
	}
	for i := range m.sums {
		value := valueOf(values[i*element.Bytes:], element)
		if isNoData(value, element.Float, series) || uncovered != nil && uncovered[i/8]>>(i%8)&1 != 0 {
			value = math.NaN()
		}
		m.sums[i] += value
	}
}

func valueOf(data []byte, element input.Element) float64 {
	if element.IsMarker(data) {
		return math.NaN()
	}
	return element.Number(data)
}

// isNoData reports whether a series masks a value.
func isNoData(value float64, float bool, s *frame.Series) bool {
	switch {
	case s.Dummy.Set && math.Abs(float64(float32(value)-float32(s.Dummy.Value))) <= s.Dummy.Tolerance:
		return true
	case s.MaskNegative && s.Underload <= 0:
		return value < 0 && (!float || value == -1 || value == -2)
	}
	return s.Underload != 0 && value < float64(s.Underload)
}

func (m *mean) result() *Map {
	values := make([]float32, len(m.sums))
	for i, sum := range m.sums {
		if values[i] = float32(sum / float64(m.frames)); !(math.Abs(float64(values[i])) <= math.MaxFloat32) {
			values[i] = float32(math.NaN())
		}
	}
	result := New(m.width, m.height, values)
	result.files = m.files
	return result
}

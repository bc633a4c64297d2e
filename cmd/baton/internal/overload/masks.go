package overload

// maskChanges tells in which frames a mask hid a pixel, so that those do not count against it. Results
// have only the number of masked pixels. So a hot pixel counts as masked if it vanishes just as that
// number changes, and a pixel at or near the limit as unmasked if it first appears just then.
type maskChanges struct {
	// The last frames, so many in a row, had so many masked pixels.
	frames, masked int

	pixels map[uint32]*hiding
}

type hiding struct {
	frames int
	lasts  bool
}

// add takes a frame that the census is about to count.
func (m *maskChanges) add(c *census, masked int, standsOut func(index uint32) bool) {
	// A number that changes all the time is of pixels that are masked by their values.
	if masked != m.masked && m.frames >= min(LeastFrames, c.frames) && c.frames > 0 {
		for _, index := range c.hot() {
			if masked > m.masked && !standsOut(index) {
				m.follow(index).lasts = true
			}
		}
		for _, index := range c.latest {
			if masked < m.masked && c.counts.of(index) == 0 {
				m.follow(index).frames = c.frames
			}
		}
	}
	if masked != m.masked {
		m.frames, m.masked = 0, masked
	}
	m.frames++
	for index, pixel := range m.pixels {
		if pixel.lasts = pixel.lasts && !standsOut(index); pixel.lasts {
			pixel.frames++
		}
	}
}

// follow returns a pixel's record, which is not kept if there are too many.
func (m *maskChanges) follow(index uint32) *hiding {
	if m.pixels == nil {
		m.pixels = map[uint32]*hiding{}
	}
	pixel := m.pixels[index]
	if pixel == nil {
		if pixel = (&hiding{}); len(m.pixels) < maxHot {
			m.pixels[index] = pixel
		}
	}
	return pixel
}

func (m *maskChanges) hidden(index uint32) int {
	if pixel := m.pixels[index]; pixel != nil {
		return pixel.frames
	}
	return 0
}

package spots

import (
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/strong"
)

// A Pixel is a strong one, at a column and a row of the frame.
type Pixel struct {
	X, Y, Value int32

	// Order is the same for the same pixel in each frame, and rises through a frame's list.
	Order uint32

	// Group is the same for the pixels of a frame that are joined by edges. Groups count from 0, in the
	// order of their first pixels.
	Group int32
}

// Place copies the pixels of a strong.List into the room, with their places and groups, and says in ends
// where each frame's stop. A frame that is flooded, or for which the room does not suffice, has none.
func (p *Params) Place(strongList, scratch []byte, ends []uint32, room []Pixel) {
	list, search := strong.ViewList(strongList, p.Frames), newSearch(p)
	start, placed := uint32(0), 0
	for frame, end := range list.Ends {
		if pixels := list.Pixels[start:end]; len(pixels) <= min(p.MaxStrong, len(room)-placed) {
			search.place(pixels, kernels.View[span](scratch), room[placed:])
			placed += len(pixels)
		}
		start, ends[frame] = end, uint32(placed)
	}
}

func (s *search) place(pixels []strong.Pixel, spans []span, room []Pixel) {
	spans = join(pixels, spans, make([]column, s.listWidth))
	var groups int32
	for i, own := range spans[:len(spans)-1] {
		group := groups
		if int(own.root) == i {
			groups++
		} else {
			group = room[spans[own.root].first].Group // an earlier span of the group
		}
		x, y := int(pixels[own.first].Index%s.listWidth), int(pixels[own.first].Index/s.listWidth)
		panel, top := s.layout.PanelAt(y)
		x, y = x+panel.Column, y-top+panel.Row
		for at := own.first; at < spans[i+1].first; at++ {
			room[at] = Pixel{X: int32(x) + at - own.first, Y: int32(y), Value: pixels[at].Value, Order: pixels[at].Index, Group: group}
		}
	}
}

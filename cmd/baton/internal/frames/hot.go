package frames

import (
	"bytes"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/mask"
)

// A hotMask has the pixels that were hot in any series, since the frames last changed their size. One that
// is then masked is never found again, and must stay in the file.
type hotMask struct {
	size    image.Point
	pixels  map[int]bool // by their place, row by row; nil until a series has been long enough to tell
	changes int
}

func (h *hotMask) add(size image.Point, found []summary.HotPixel) {
	if found == nil {
		return
	}
	if size != h.size {
		h.size, h.pixels, h.changes = size, map[int]bool{}, h.changes+1
	}
	for _, pixel := range found {
		if at := pixel.Y*size.X + pixel.X; !h.pixels[at] {
			h.pixels[at], h.changes = true, h.changes+1
		}
	}
}

func (l *seriesList) hotPixels() hotMask {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	hot := l.hot
	hot.pixels = maps.Clone(hot.pixels)
	return hot
}

func (h hotMask) file() ([]byte, error) {
	values := make([]bool, h.size.X*h.size.Y)
	for at := range h.pixels {
		values[at] = true
	}
	var file bytes.Buffer
	err := mask.Write(&file, frame.NewMask(h.size.X, h.size.Y, values))
	return file.Bytes(), err
}

func (h hotMask) facts() []report.Fact {
	if h.pixels == nil {
		return nil
	}
	var names []string
	for _, at := range slices.Sorted(maps.Keys(h.pixels))[:min(len(h.pixels), maxDistinct)] {
		names = append(names, fmt.Sprintf("%d,%d", at%h.size.X, at/h.size.X))
	}
	text := spell.Count(len(h.pixels), "pixel")
	if names != nil {
		text += ", at x,y " + strings.Join(names, "; ")
	}
	if len(h.pixels) > len(names) {
		text += "; and others"
	}
	return []report.Fact{{Name: "hot", Value: text}}
}

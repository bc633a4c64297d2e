// Package shape says what a reusable plan may take from an image, so that images which agree in that share plans.
package shape

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// A Key is equal for images of one shape.
type Key struct {
	// Image has the shape of its Meta in place of that.
	Image messages.Image

	// Outline is that of the image's index.
	Outline any
}

// OfAnySize is equal for images that differ only in how many bytes they are packed in.
func (k Key) OfAnySize() Key {
	if k.Image.Packed > 0 {
		k.Image.Packed = -1
	}
	return k
}

// What is known of a shape keeps its Meta alive, with megabytes of mask, and a series that has passed
// does not come back. A few take turns, as a detector's channels do.
const maxMetas = 8

// Metas counts the Metas of different shape among the keys that something is known of.
type Metas struct{ shapes []any }

// Add notes a key's Meta. If that is one too many, it reports that all that was known must be forgotten.
func (m *Metas) Add(key Key) (forget bool) {
	if slices.Contains(m.shapes, key.Image.Meta) {
		return false
	}
	if forget = len(m.shapes) == maxMetas; forget {
		m.shapes = nil
	}
	m.shapes = append(m.shapes, key.Image.Meta)
	return forget
}

// A Shape is an image's key, and the index that is its own.
type Shape struct {
	Key
	Index []byte
}

// Of returns false if the image's Meta does not say what its shape is. It takes the index only if asked to.
// A Meta that panics does so again when it is planned for, which reports it.
func Of(image messages.Image, indexed bool) (s Shape, ok bool) {
	defer messages.CatchPanic(new(error))
	s.Image = image
	if indexer, ok := image.Meta.(messages.Indexer); ok && indexed {
		s.Index, s.Outline = indexer.Locate()
	}
	shaper, shaped := image.Meta.(messages.Shaper)
	if shaped {
		s.Image.Meta = shaper.Shape()
	}
	// This panics for what cannot be compared, and is false for a NaN.
	again, meta := s.Key, image.Meta
	return s, (shaped || image.Meta == nil) && s.Key == again && image.Meta == meta
}

// OfBatch returns nil if the shape is unknown.
func OfBatch(batch *messages.Batch) *Shape {
	if s, ok := Of(batch.Image, true); ok {
		return &s
	}
	return nil
}

// Package frame holds what all sources of detector frames have in common.
// Users need it to give frames from their own memory, or to read what is known of a frame.
package frame

import (
	"time"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// Limits on what a source accepts. Offsets into a batch are 32 bits wide.
const (
	MaxPixels      = 1 << 28 // in one frame
	MaxBatchFrames = 256
	MaxBatchBytes  = 1 << 31
)

// A Series is a run of frames of one shape and type, with what its file or stream says of them.
// It does not change once a batch refers to it.
type Series struct {
	// Name is the file, or the number that a stream gave the series. Channel is set where a
	// detector has several thresholds.
	Name, Channel string

	// UniqueID is what a stream calls the series besides its number, and Announced how many frames it
	// said would come. Either is zero if it is unknown.
	UniqueID  string
	Announced int

	// Mask is nil if there is none. MaskFrom says where it was found, and MaskReplaces where the
	// input's own is, if it has one and that is not used.
	Mask                   *Mask
	MaskFrom, MaskReplaces string

	// Uncovered marks the pixels that hold no data, such as those that no source of a virtual data set
	// covers, or is nil. They count as masked, whatever mask is used.
	Uncovered *Mask

	// Limit is the least saturated value, or 0 if none is known. LimitFrom says where it was found.
	Limit     int64
	LimitFrom string

	// StrictLimit says that the input's format, too, calls a pixel at the Limit saturated. Most call it valid.
	StrictLimit bool

	// MaskNegative counts negative pixels as masked. Failing that, or if it is above 0, Underload counts those below it,
	// unless it is 0. Floats may have had a background subtracted, so of them MaskNegative takes only −1 and −2, the marks of gaps.
	MaskNegative bool
	Underload    int64

	// Dummy is the value that a header says stands for no data. Such pixels count as masked.
	Dummy Dummy

	// Setup may be nil, or lack the panels or the wavelength. Geometry then stands for those.
	Geometry Geometry
	Setup    *geometry.Setup

	// Unplaced says why the geometry that the input gives cannot be used, as for a curved detector.
	Unplaced string

	Names Names
}

// A Dummy is any value within Tolerance of Value. It counts only if it is Set.
type Dummy struct {
	Set              bool
	Value, Tolerance float64
}

// Names are what the input calls the parts of an experiment. Any may be empty.
type Names struct{ Sample, Instrument, Source, Detector string }

// Meta is what a source of detector frames puts, by pointer, in the Meta of a batch's image.
// That image gives the frames' shape and stored type, and in Packed the size of the buffer.
// Modules pass the pointer on to their outputs.
type Meta struct {
	Series *Series

	// File holds the frames of this batch, for messages.
	File string

	// Place is that of the first frame of this batch, which the others follow. It is zero unless they are in a file.
	Place Place

	// Index locates the frames in the buffer. The batch's Fill writes it, by [Meta.SetIndex]. What may
	// run before that Fill has ended, as a module's Plan does, reads it by [Meta.CurrentIndex].
	Index preprocess.Index

	// Arrived is when a live stream received the first frame of this batch. It is zero for a file.
	// Lost frames have the time of their series' first image, if it has had any.
	Arrived time.Time

	// Shots has an element for each frame of this batch, or is nil if nothing is known of them.
	Shots []Shot

	// Joined is 0, or how many frames were gathered into this batch, as for a sum.
	Joined int

	// InputBytes is what the frames took in their file or stream. 0 stands for the size of the buffer.
	InputBytes int64
}

// A Shot says when a frame was taken, and where the sample stood.
type Shot struct {
	// Start is zero if it is unknown, and so is Exposure.
	Start    time.Time
	Exposure time.Duration

	// Angle is where the goniometer's scanned axis stood at the start, and Turn how far it went on,
	// in degrees. They count only with HasAngle.
	Angle, Turn float64
	HasAngle    bool

	// Motors are the sample's other axes that have a position for each frame.
	Motors []Motor

	// Monitors has the readings that the source was asked for and found.
	Monitors []Monitor `json:",omitempty"`
}

// A Monitor is a reading that was taken with a frame, such as the intensity of the beam.
type Monitor struct {
	Name  string
	Value float64
}

// Monitor returns the reading of that name.
func (s *Shot) Monitor(name string) (value float64, ok bool) {
	for _, monitor := range s.Monitors {
		if monitor.Name == name {
			return monitor.Value, true
		}
	}
	return 0, false
}

// A Motor's Position is in its Unit, as the input spells that.
type Motor struct {
	Name, Unit string
	Position   float64
}

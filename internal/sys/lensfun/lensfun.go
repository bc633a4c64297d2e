// Package lensfun finds a photo's lens in Lensfun's database, and gives the corrections for it.
//
// Lensfun reads the database and evaluates its calibrations. The search is this package's own,
// since Lensfun's answers with a similar lens where it lacks the right one.
package lensfun

import (
	"errors"
	"fmt"
	"math"
	"sync"
)

// ErrUnknown is matched by the error for a camera or lens that is not found or is ambiguous, or
// for a shot that the lens's calibration does not cover.
var ErrUnknown = errors.New("unknown lens")

// unknown is an [ErrUnknown] that reads as a notice to the user.
type unknown string

func unknownf(format string, args ...any) error { return unknown(fmt.Sprintf(format, args...)) }

func (u unknown) Error() string { return string(u) }

func (unknown) Unwrap() error { return ErrUnknown }

// A Shot is what a correction depends on.
type Shot struct {
	Make, Model, Lens     string  // as LibRaw gives them; Lens may be empty
	Named                 bool    // Lens was typed by the user, not read from the file
	FocalLength, Aperture float64 // 0 if unknown
	EquivalentLength      float64 // on 35 mm film, or 0
	Width, Height         int     // of the picture, in square pixels
	Rectilinear           bool    // also turn a fisheye's projection into a rectilinear one
}

const (
	maxRemembered = 256 // shots, of up to 40 KB each
	maxName       = 256 // bytes, which is twice what LibRaw reads
)

type answer struct {
	correction *Correction
	err        error
}

var remembered = struct {
	sync.Mutex
	answers map[Shot]answer
}{answers: map[Shot]answer{}}

// Find returns the correction for a shot. Several goroutines may call it, and share what it returns.
func Find(shot Shot) (*Correction, error) {
	if len(shot.Lens) > maxName {
		return nil, unknownf("a lens's name has at most %d bytes, and %.40q… has %d", maxName, shot.Lens, len(shot.Lens))
	}
	shot.FocalLength, shot.Aperture = measured(shot.FocalLength), measured(shot.Aperture)
	remembered.Lock()
	defer remembered.Unlock()
	a, ok := remembered.answers[shot]
	if !ok {
		a.correction, a.err = find(shot)
		if len(remembered.answers) == maxRemembered {
			clear(remembered.answers)
		}
		remembered.answers[shot] = a
	}
	return a.correction, a.err
}

// measured turns what cannot be a focal length or an aperture into 0.
func measured(value float64) float64 {
	if value > 0 && value < math.MaxUint16 {
		return value
	}
	return 0
}

func find(shot Shot) (*Correction, error) {
	if min(shot.Width, shot.Height) < 1 || max(shot.Width, shot.Height) > math.MaxInt32 {
		return nil, fmt.Errorf("a picture of %d×%d pixels has no lens correction", shot.Width, shot.Height)
	}
	db, err := load()
	if err != nil {
		return nil, err
	}
	chosen, err := db.choose(shot)
	if err != nil {
		return nil, err
	}
	return db.library.sample(chosen, shot), nil
}

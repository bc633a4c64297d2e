package messages

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// A Reason says why a step could not run where it was meant to.
type Reason uint8

// The reasons. The first three are those of the fit check.
const (
	TooLarge         Reason = iota + 1 // a side of the picture exceeds what the device covers
	BufferTooBig                       // one buffer exceeds the largest allocation
	OverBudget                         // the buffers together exceed the budget
	HeldByCaller                       // they would fit, but for results that the caller keeps
	AllocationFailed                   // they fit the budget, and the driver refused, also after a flush
	WorkFailed                         // a copy or launch failed
	InputRejected                      // a GPU kernel could not decode its input
	DeviceLost                         // the device and its memory are gone
	DeviceRetired                      // the device kept failing and was taken out of use
	InputLost                          // an input has no valid copy left, and must be computed again
)

func (r Reason) String() string {
	return [...]string{
		"none", "too large", "buffer too big", "over budget", "held by caller", "allocation failed",
		"work failed", "input rejected", "device lost", "device retired", "input lost",
	}[r]
}

// A Shortfall is the cause of a denial, of a fallback, or of the failure of a run.
type Shortfall struct {
	Reason Reason
	Device string

	// Need and Limit are set only where a limit was really exceeded: in pixels for TooLarge,
	// else in bytes.
	Need, Limit int64

	// Err is the driver's error, if there was one.
	Err error
}

func (s *Shortfall) Error() string {
	need, limit := sizeText(s.Need), sizeText(s.Limit)
	if need == limit {
		need, limit = fmt.Sprint(s.Need, " B"), fmt.Sprint(s.Limit, " B")
	}
	switch s.Reason {
	case TooLarge:
		return fmt.Sprintf("a side of %d pixels exceeds the %d that %s covers", s.Need, s.Limit, s.Device)
	case BufferTooBig:
		return fmt.Sprintf("a buffer of %s exceeds the largest that %s allocates, %s", need, s.Device, limit)
	case OverBudget:
		return fmt.Sprintf("needs %s, and the memory budget of %s is %s", need, s.Device, limit)
	case HeldByCaller:
		return fmt.Sprintf("needs %s, and results that the caller keeps leave %s of the memory budget of %s", need, limit, s.Device)
	case AllocationFailed:
		return fmt.Sprintf("%s could not allocate memory: %v", s.Device, s.Err)
	case WorkFailed:
		return fmt.Sprintf("%s failed: %v", s.Device, s.Err)
	case InputRejected:
		return s.Device + " could not decode the input"
	case DeviceLost:
		return fmt.Sprintf("%s is out of use: %v", s.Device, s.Err)
	case DeviceRetired:
		return fmt.Sprintf("%s kept failing and is out of use: %v", s.Device, s.Err)
	default:
		return s.Reason.String()
	}
}

func (s *Shortfall) Unwrap() error { return s.Err }

func sizeText(bytes int64) string {
	return humanize.IBytes(uint64(bytes))
}

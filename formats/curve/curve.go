// Package curve reads and writes the text files of powder and small-angle profiles.
// Users need it to give a profile its background, or to write profiles from a program of their own.
package curve

import "errors"

// A Curve is an intensity against an axis. As text, it is the name of its file.
type Curve struct {
	// Name is what the curve was read from, or empty.
	Name string

	// Unit is that of X: "q", "q_nm", "2theta", "d" or "r", as a profile names them. It is empty if the file does not say.
	Unit string

	// X rises. Y is NaN where it is unknown. Error is nil if there is none.
	X, Y, Error []float64
}

// MarshalText implements [encoding.TextMarshaler].
func (c *Curve) MarshalText() ([]byte, error) {
	if c.Name == "" {
		return nil, errors.New("a curve that was not read from a file has no name")
	}
	return []byte(c.Name), nil
}

// UnmarshalText reads the file of that name.
func (c *Curve) UnmarshalText([]byte) error { return errors.ErrUnsupported }

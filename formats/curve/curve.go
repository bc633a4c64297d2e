// Package curve reads and writes the text files of powder and small-angle profiles.
// Users need it to give a profile its background, or to write profiles from a program of their own.
package curve

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/messages"
)

// A Curve is an intensity against an axis. As text, it is the name of its file.
type Curve struct {
	// Name is what the curve was read from, or empty.
	Name string

	// Unit is that of X: "q", "q_nm", "2theta", "d" or "r", as a profile names them. It is empty if the file does not say.
	Unit string

	// X rises. Y is NaN where it is unknown. Error is nil if there is none.
	X, Y, Error []float64

	// root is the folder that Name is relative to, unless that is the current one.
	root string
}

// MarshalText implements [encoding.TextMarshaler].
func (c *Curve) MarshalText() ([]byte, error) {
	if c.Name == "" {
		return nil, errors.New("a curve that was not read from a file has no name")
	}
	return []byte(c.Name), nil
}

// Path returns its name as an absolute one.
func (c *Curve) Path() (string, error) {
	name, err := c.MarshalText()
	if err != nil {
		return "", err
	}
	return filepath.Abs(input.PathOf(string(name), c.root))
}

// UnmarshalText reads the file of that name.
func (c *Curve) UnmarshalText(name []byte) error {
	read, err := Read(string(name))
	if err == nil {
		*c = *read
	}
	return err
}

// UnmarshalUnder reads a name from elsewhere, which is relative to a root folder. It reads nothing
// outside that folder, through any kind of link.
func (c *Curve) UnmarshalUnder(root, name string) error {
	found, err := read(name, input.PathOf(name, root), filepath.Clean(root))
	if errors.Is(err, messages.ErrMissing) { // the cause would tell what lies outside
		return fmt.Errorf("the profile is %w: %s is not to be found in a file under %s", messages.ErrMissing, name, root)
	}
	if err == nil {
		*c = *found
	}
	return err
}

// maxMiB is the size of the largest file that is read.
const maxMiB = 16

// Read reads a text file of up to 16 MiB, whose columns are the axis, the intensity and any error, unless
// their headings give another order. That covers .xy, .xye, Fit2D's .chi, the .dat of pyFAI, ATSAS and SasView,
// and CSV. A falling axis is reversed.
func Read(name string) (*Curve, error) { return read(name, name, "") }

func read(name, path, root string) (*Curve, error) {
	file, _, err := input.Open(path, root) // which refuses a pipe, and what lies outside the root
	if err != nil {
		return nil, fmt.Errorf("the profile is %w", err)
	}
	_ = file.Close() // nothing was written
	format, _ := FormatOf(strings.TrimSuffix(name, ".gz"))
	c, err := input.ParseText(path, maxMiB, func(text string) (*Curve, error) { return parse(text, format) })
	if err != nil {
		return nil, fmt.Errorf("the profile is not usable: %w", err)
	}
	c.Name, c.root = name, root
	return c, nil
}

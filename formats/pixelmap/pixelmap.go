// Package pixelmap holds a number for each pixel of a detector, such as a dark or a flat field.
// Users need it to give one to a profile or to regions.
package pixelmap

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// A Map has a number for each pixel. One that is not finite is unknown. As text, a Map is the name of its file.
type Map struct {
	name, root    string
	files         []string
	width, height int
	values        *messages.Table
}

// New makes a map of values in row-major order, and keeps the slice. It panics unless there are width × height.
func New(width, height int, values []float32) *Map {
	if len(values) != width*height {
		panic("pixelmap: a map needs one value a pixel")
	}
	return &Map{width: width, height: height, values: messages.NewTable(kernels.AsBytes(values))}
}

// Name returns what the map was read from, or "".
func (m *Map) Name() string { return m.name }

// Files lists the files that the map was read from, of which an HDF5 master has several.
func (m *Map) Files() []string { return slices.Clone(m.files) }

// Size returns the number of columns and rows.
func (m *Map) Size() (width, height int) { return m.width, m.height }

// Table returns the values, as float32.
func (m *Map) Table() *messages.Table { return m.values }

// MarshalText implements [encoding.TextMarshaler].
func (m *Map) MarshalText() ([]byte, error) {
	if m.name == "" {
		return nil, errors.New("a map that was not read from a file has no name")
	}
	return []byte(m.name), nil
}

// Path returns its name as an absolute one.
func (m *Map) Path() (string, error) {
	name, err := m.MarshalText()
	if err != nil {
		return "", err
	}
	return filepath.Abs(input.PathOf(string(name), m.root))
}

// UnmarshalText reads the file of that name.
func (m *Map) UnmarshalText(name []byte) error {
	read, err := Read(string(name))
	if err == nil {
		*m = *read
	}
	return err
}

// UnmarshalUnder reads a name from elsewhere, which is relative to a root folder. It reads nothing
// outside that folder, through any kind of link, and no file whose values take over 256 MiB.
func (m *Map) UnmarshalUnder(root, name string) error {
	read, err := decoder.ReadUnder(root, name)
	if err == nil {
		*m = *read
		m.name, m.root = name, root
	}
	return err
}

package nexus

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// A Reader reads the numbers of a results file in pieces, as the file was when it was opened. It follows
// no link to another file. Its errors name the file.
type Reader struct {
	name string
	file *hdf5.File
}

// Open opens a results file, or a master of kept frames.
func Open(path string) (*Reader, error) {
	var tree h5data.Tree // which tells what is wrong with a file better than the library does
	defer tree.Close()
	root, err := tree.Find(h5data.Ref{File: path, Path: "/"})
	if err != nil {
		return nil, err
	}
	if warning := root.Warning(); warning != "" {
		return nil, errors.New(warning)
	}
	if root.Attribute("creator").Text() != "baton" {
		return nil, fmt.Errorf("%s holds no results of Baton's", path)
	}
	if version, _ := root.Attribute(versionAttribute).Number(); version > formatVersion {
		return nil, fmt.Errorf("%s has results in format %g, which needs a newer Baton", path, version)
	}
	file, err := hdf5.Open(path, hdf5.ReadMode{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Reader{name: path, file: file}, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Has reports whether there is a group or data set at a path below /entry.
func (r *Reader) Has(path string) bool {
	at := ""
	for name := range strings.SplitSeq("entry/"+path, "/") {
		at += "/" + name
		if link, err := r.file.Link(at); err != nil || link.Kind != hdf5.HardLink {
			return false
		}
	}
	return true
}

// Names lists a group below /entry, sorted. One that is absent has none.
func (r *Reader) Names(group string) ([]string, error) {
	if !r.Has(group) {
		return nil, nil
	}
	names, err := r.file.Names("/entry/" + group)
	return names, r.named(group, err)
}

func (r *Reader) named(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: /entry/%s: %w", r.name, path, err)
}

// Settings returns each version of the run's settings as TOML, the earliest first.
func (r *Reader) Settings() (texts []string, err error) {
	names, err := r.Names("process")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	for _, name := range names {
		if path := "process/" + name + "/data"; strings.HasPrefix(name, "settings") && r.Has(path) {
			value, err := r.file.Value("/entry/" + path)
			if err != nil {
				return nil, r.named(path, err)
			}
			texts = append(texts, value.Text())
		}
	}
	return texts, nil
}

// A Column is a data set of numbers, with a window on some of its rows.
type Column struct {
	reader *Reader
	path   string
	set    *hdf5.Dataset
	width  int

	first  int
	window []float64
	bytes  []byte
}

// Column returns the data set at a path below /entry, whose rows must each have so many numbers.
func (r *Reader) Column(path string, width int) (*Column, error) {
	if !r.Has(path) {
		return nil, fmt.Errorf("%s has no /entry/%s", r.name, path)
	}
	set, err := r.file.Dataset("/entry/" + path)
	if err != nil {
		return nil, r.named(path, err)
	}
	size := 1.0
	for _, length := range set.Dims[min(len(set.Dims), 1):] {
		size *= float64(length)
	}
	signed := set.Type.Class == hdf5.Integer && set.Type.Signed
	numeric := set.Type.Bytes == 8 && (set.Type.Class == hdf5.Float || signed) || set.Type.Bytes == 4 && signed
	if len(set.Dims) == 0 || set.Dims[0] > 1<<48 || size != float64(width) || !numeric || set.Virtual || set.External {
		return nil, r.named(path, fmt.Errorf("it is %v of %v, and not rows of %d numbers as Baton writes them", set.Dims, set.Type, width))
	}
	return &Column{reader: r, path: path, set: set, width: width}, nil
}

// Len returns the number of rows.
func (c *Column) Len() int { return int(c.set.Dims[0]) }

// Row returns a row, until the next call. It is fast for rows in their order.
func (c *Column) Row(row int) ([]float64, error) {
	const windowRows = 32 * columnChunk
	if row < 0 || row >= c.Len() {
		return nil, c.reader.named(c.path, fmt.Errorf("there is no row %d among its %d", row, c.Len()))
	}
	if row < c.first || row >= c.first+len(c.window)/c.width {
		c.first, c.window = row, c.window[:0]
		start, count := make([]uint64, len(c.set.Dims)), slices.Clone(c.set.Dims)
		start[0], count[0] = uint64(row), uint64(min(windowRows, c.Len()-row))
		size := c.set.Type.Bytes * c.width * int(count[0])
		c.bytes = slices.Grow(c.bytes[:0], size)[:size]
		if err := c.reader.file.ReadBox("/entry/"+c.path, start, count, c.bytes); err != nil {
			return nil, c.reader.named(c.path, err)
		}
		for word := range slices.Chunk(c.bytes, c.set.Type.Bytes) {
			if len(word) == 4 {
				c.window = append(c.window, float64(int32(binary.LittleEndian.Uint32(word))))
			} else if bits := binary.LittleEndian.Uint64(word); c.set.Type.Class == hdf5.Float {
				c.window = append(c.window, math.Float64frombits(bits))
			} else {
				c.window = append(c.window, float64(int64(bits)))
			}
		}
	}
	return c.window[(row-c.first)*c.width:][:c.width], nil
}

package nexus

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/internal/h5file"
)

// A dataSet is that of a [Value], with the rows that wait for the next flush.
type dataSet interface {
	check(value Value, rows int) error

	// take copies a value that starts at a row, and returns the bytes that it has beyond rowBytes.
	take(row int, value Value) int
	rowBytes() int

	// detach moves the rows that wait to a set of their own, whose write appends so many after those before them.
	detach() dataSet
	write(c *contents, group, name string, before, rows int)
}

func isRagged(dims []int) bool { return len(dims) == 1 && dims[0] == -1 }

func newDataSet(value Value) (dataSet, error) {
	size := 1
	if !isRagged(value.Dims) {
		for _, length := range value.Dims {
			if size *= length; length < 1 {
				return nil, fmt.Errorf("%s cannot have the dimensions %v", value.Path, value.Dims)
			}
		}
	}
	f := form{unit: value.Unit, help: value.Help, dims: slices.Clone(value.Dims), size: size}
	if value.Whole {
		return &wholeSet{typedSet[int64]{form: f}, typedSet[float64]{form: f}}, nil
	}
	switch value.Data.(type) {
	case []float64:
		return &typedSet[float64]{form: f}, nil
	case []int64:
		return &typedSet[int64]{form: f}, nil
	case []uint64:
		return &typedSet[uint64]{form: f}, nil
	case []int8:
		return &typedSet[int8]{form: f}, nil
	case []string:
		return &typedSet[string]{form: f}, nil
	}
	return nil, fmt.Errorf("%s cannot hold a %T", value.Path, value.Data)
}

// A form is what the first value of a data set settles. size counts the elements of a row that is not ragged.
type form struct {
	unit, help string
	dims       []int
	size       int
}

type typedSet[T Element] struct {
	form
	pending []piece[T]
}

// A piece is some elements, from the start of a row on.
type piece[T any] struct {
	row  int
	data []T
}

func (s *typedSet[T]) check(value Value, rows int) error {
	data, ok := value.Data.([]T)
	switch {
	case !ok || !slices.Equal(value.Dims, s.dims):
		return fmt.Errorf("holds %T with dimensions %v, and cannot take %T with %v", data, s.dims, value.Data, value.Dims)
	case value.Unit != s.unit:
		return fmt.Errorf("has the unit %q, and cannot take %q", s.unit, value.Unit)
	case len(data) > 0 && len(data) != rows*s.size && !isRagged(s.dims):
		return fmt.Errorf("is given %d elements, not %d", len(data), rows*s.size)
	}
	return nil
}

// elementBytes bounds an element with its share of the index, but for the characters of a text.
func (s *typedSet[T]) elementBytes() int {
	if _, text := any(s).(*typedSet[string]); text {
		return 48
	}
	return 9
}

func (s *typedSet[T]) rowBytes() int { return s.size * s.elementBytes() }

func textBytes[T any](data []T) (bytes int) {
	texts, _ := any(data).([]string)
	for _, text := range texts {
		bytes += len(text)
	}
	return bytes
}

func (s *typedSet[T]) take(row int, value Value) int {
	data := value.Data.([]T)
	if len(data) > 0 {
		s.pending = append(s.pending, piece[T]{row, slices.Clone(data)})
	}
	if isRagged(s.dims) {
		return len(data)*s.elementBytes() + textBytes(data)
	}
	return textBytes(data)
}

func (s *typedSet[T]) detach() dataSet {
	own := *s
	s.pending = nil
	return &own
}

func (s *typedSet[T]) chunkRows() int { return max(columnChunk/s.size, 1) }

func (s *typedSet[T]) write(c *contents, group, name string, before, rows int) {
	path, blank := group+"/"+name, Blank[T]()
	isNew := c.tables[path] == nil
	if isRagged(s.dims) {
		lists := make([][]T, rows)
		for _, p := range s.pending {
			lists[p.row-before] = p.data
		}
		plainMatrix(section[[]T]{c, group, lists, before}, name, s.unit, blank, func(list *[]T) []T { return *list })
	} else {
		shape := h5file.Shape{Element: blank, ChunkRows: uint64(s.chunkRows())}
		for _, length := range s.dims {
			shape.Row = append(shape.Row, uint64(length))
		}
		values := slices.Repeat([]T{blank}, rows*s.size)
		for _, p := range s.pending {
			copy(values[(p.row-before)*s.size:], p.data)
		}
		section[struct{}]{c, group, make([]struct{}, rows), before}.open(name, s.unit, shape).Append(rows, values)
	}
	if isNew && s.help != "" {
		c.file.Attribute(path, "description", s.help)
	}
}

package h5data

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/blosc"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

const (
	allFilters  = math.MaxUint32
	filterBlosc = 32001
)

// filterNames has the registered filters that writers of images use, since a file need not name its own.
var filterNames = map[int]string{
	4: "szip", 305: "LZO", 307: "bzip2", filterBlosc: "Blosc", 32003: "Snappy", 32006: "CBF", 32013: "ZFP", 32017: "SZ",
	32018: "FCIDECOMP", 32019: "JPEG", 32024: "SZ3", 32026: "Blosc2", 32028: "SPERR",
}

// A decoder undoes a filter, and fills dst exactly.
type decoder func(dst, src []byte, values []uint32, elementBytes int) error

func decoderOf(filter int) decoder {
	switch filter {
	case hdf5.FilterDeflate:
		return inflate
	case hdf5.FilterShuffle:
		return unshuffle
	case hdf5.FilterFletcher32:
		return verifyFletcher32
	case hdf5.FilterLZF:
		return decodeLZF
	case hdf5.FilterZstd:
		return decodeZstd
	case filterBlosc:
		if blosc.Load() == nil {
			return func(dst, src []byte, _ []uint32, _ int) error { return blosc.Decode(dst, src) }
		}
	case hdf5.FilterLZ4:
		return func(dst, src []byte, _ []uint32, _ int) error { return bitshuffle.DecodeLZ4(dst, src) }
	case hdf5.FilterBitshuffle:
		return func(dst, src []byte, values []uint32, elementBytes int) error {
			s := bitshuffleSettings(values, elementBytes)
			return bitshuffle.Decode(dst, src, s.elementBytes, s.codec, s.blockElements)
		}
	}
	return nil
}

// filters yields those that the chunk went through, in that order.
func (c *piece) filters(yield func(hdf5.Filter) bool) {
	for i, filter := range c.source.Filters {
		if c.chunk.Skipped>>i&1 == 0 && !yield(filter) {
			return
		}
	}
}

func (c *piece) unfiltered() bool {
	for range c.filters {
		return false
	}
	return true
}

func (c *piece) onlyFilter() (only hdf5.Filter, ok bool) {
	count := 0
	for only = range c.filters {
		count++
	}
	return only, count == 1
}

// compresses reports whether the size of a filter's output depends on the data.
func compresses(filter hdf5.Filter) bool {
	if filter.ID == hdf5.FilterBitshuffle {
		return bitshuffleSettings(filter.Values, 1).codec != bitshuffle.None
	}
	return filter.ID != hdf5.FilterShuffle && filter.ID != hdf5.FilterFletcher32
}

// byLibrary reports whether the chunk needs libhdf5: for a filter unknown here, or for two
// compressions, between which the size is unknown.
func (c *piece) byLibrary() bool {
	compressions := 0
	for filter := range c.filters {
		if decoderOf(filter.ID) == nil {
			return true
		}
		if compresses(filter) {
			compressions++
		}
	}
	return compressions > 1 || c.source.layout == nil || c.source.Type.Padded
}

// lackingFilters returns an error for each filter that neither this package nor libhdf5 can undo, and else nil.
func (a *Array) lackingFilters() []error {
	lacking := make([]error, len(a.Filters))
	for i, filter := range a.Filters {
		if filter.ID == hdf5.FilterBitshuffle {
			codec := bitshuffleSettings(filter.Values, 1).codec
			if !slices.Contains([]bitshuffle.Codec{bitshuffle.None, bitshuffle.LZ4, bitshuffle.Zstd}, codec) {
				lacking[i] = a.unfit("it needs bitshuffle's codec %d", codec)
			}
		}
		if decoderOf(filter.ID) != nil || hdf5.FilterAvailable(filter.ID) {
			continue
		}
		advice := errors.New("libhdf5 finds no plug-in for it (see HDF5_PLUGIN_PATH)")
		if filter.ID == filterBlosc {
			advice = blosc.Load()
		}
		name, _, _ := strings.Cut(filter.Name, ";")
		lacking[i] = a.unfit("it needs HDF5 filter %d (%s), and %w", filter.ID, cmp.Or(filterNames[filter.ID], name, "unnamed"), advice)
	}
	return lacking
}

// decodeChunk reads the chunk and undoes its filters, last first.
func (c *piece) decodeChunk(dst []byte) error {
	stored := input.Borrow(int(c.chunk.Size))
	defer input.Recycle(stored)
	if err := c.read(*stored, 0); err != nil {
		return err
	}
	if err := c.verify(*stored); err != nil {
		return err
	}
	filters, src := slices.Collect(c.filters), *stored
	for i, filter := range slices.Backward(filters) {
		out := dst
		if i > 0 {
			buffer := input.Borrow(sizeBefore(filters[:i+1], len(src), len(dst)))
			defer input.Recycle(buffer)
			out = *buffer
		}
		if err := decoderOf(filter.ID)(out, src, filter.Values, c.source.Type.Bytes); err != nil {
			return err
		}
		src = out
	}
	return nil
}

// sizeBefore returns the size of what went into the last of some filters, given the size of what
// came out of it and of what went into the first.
func sizeBefore(filters []hdf5.Filter, after, plain int) int {
	last := filters[len(filters)-1]
	if last.ID == hdf5.FilterFletcher32 {
		return max(after-4, 0)
	}
	if !compresses(last) {
		return after
	}
	for _, filter := range filters {
		if filter.ID == hdf5.FilterFletcher32 {
			plain += 4
		}
	}
	return plain
}

type bitshuffleValues struct {
	elementBytes, blockElements int
	codec                       bitshuffle.Codec
}

// bitshuffleSettings reads a filter's values. A writer that lacks the plug-in and writes finished
// chunks leaves only the block size and codec that it was given.
func bitshuffleSettings(values []uint32, elementBytes int) bitshuffleValues {
	if len(values) < 2 {
		return bitshuffleValues{elementBytes, 0, bitshuffle.LZ4}
	}
	if len(values) == 2 {
		return bitshuffleValues{elementBytes, int(values[0]), bitshuffle.Codec(values[1])}
	}
	var all [5]uint32
	copy(all[:], values)
	return bitshuffleValues{int(all[2]), int(all[3]), bitshuffle.Codec(all[4])}
}

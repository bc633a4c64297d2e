package h5file

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func TestRandomFilesReadAsTheirModels(t *testing.T) {
	create(t)
	var c copies
	for seed := range uint64(30) {
		m := newModel(must(Create("a.h5")), seed)
		for range 20 {
			m.steps(m.IntN(20))
			check(m.w.Flush())
		}
		check(m.w.Close())
		c.keep(present(), m.String())
	}
	c.expect(t)
}

func TestOddValues(t *testing.T) {
	w := create(t)
	w.Value("/texts", []string{"", "a\xffb", "cut\x00here", strings.Repeat("x", 200_000), "after"})
	w.Quantity("/floats", []float32{float32(math.Inf(-1)), math.SmallestNonzeroFloat32, -1.5}, "m")
	w.Value("/int", -7)
	for _, length := range []int{4040, 4048, 4056, 4064, 4065} { // which leave a collection about no room
		other := must(Create(fmt.Sprint(length)))
		other.Value("/first", strings.Repeat("y", length))
		check(other.Flush())
		other.Value("/next", []string{"", "z"})
		check(other.Close())
	}
	check(w.Close())
	filetest.Python(t, ".", `
f = h5py.File("a.h5")
assert list(f["texts"].asstr()) == ["", "a\ufffdb", "cut", "x" * 200000, "after"]
assert list(f["floats"]) == [-np.inf, 2.0**-149, -1.5] and f["floats"].attrs["units"] == "m"
assert f["int"][()] == -7
for length in 4040, 4048, 4056, 4064, 4065:
    f = h5py.File(str(length))
    assert f["first"][()] == b"y" * length and list(f["next"]) == [b"", b"z"]
`)
}

func TestFinishedChunks(t *testing.T) {
	w := create(t)
	random := rand.New(rand.NewPCG(1, 0))
	pixels := make([]int32, 1025*1024) // more than one of Deflate's bands
	for i := range pixels {
		pixels[i] = random.Int32N(5) - 1
	}
	filtered := w.Table("/filtered", Shape{Element: int32(0), Row: []uint64{1025, 1024}, ChunkRows: 1, Filters: []int{hdf5.FilterShuffle, hdf5.FilterDeflate}})
	filtered.Append(1, []int32(nil))
	filtered.AppendChunk(Deflate(pixels))
	mixed := w.Table("/mixed", Shape{Element: uint8(9), ChunkRows: 2})
	mixed.Append(2, []uint8{1, 2})
	mixed.AppendChunk([]byte{3, 4})
	mixed.Append(1, []uint8{5})
	w.Table("/shuffled", Shape{Element: uint16(0), ChunkRows: 8, Filters: []int{hdf5.FilterBitshuffle}}).AppendChunk([]byte("as it came"))
	check(w.Close())
	expect(t, `
f = h5py.File("a.h5")
assert f["shuffled"].id.get_create_plist().get_filter(0)[:3] == (32008, 1, (0, 4, 2, 0, 2))
assert f["shuffled"].id.read_direct_chunk((0,)) == (0, b"as it came")
describe(f["filtered"])
describe(f["mixed"])
`, "/ "+spell(append(make([]int32, len(pixels)), pixels...), 2, 1025, 1024), "/ "+spell([]uint8{1, 2, 3, 4, 5}, 5))
}

func TestVirtualDataSets(t *testing.T) {
	w := create(t)
	for name, values := range map[string][]int16{"one.h5": {1, 2, 3, 4, 5, 6}, "100%b %.h5": {7, 8}} {
		source := must(Create(name))
		source.Table("/5%", Shape{Element: int16(0), Row: []uint64{1, 2}, ChunkRows: 1}).Append(len(values)/2, values)
		check(source.Close())
	}
	w.Virtual("/none", 0.0, 4).End()
	v, many := w.Virtual("/rows", int16(-1), 1, 2), w.Virtual("/many", int16(-1), 1, 2)
	v.Append("one.h5", "/5%", 1)
	v.Append("one.h5", "/5%", 2)
	check(w.Flush())
	v.Append("absent.h5", "/5%", 0)
	v.Append("100%b %.h5", "/5%", 0)
	v.Append("one.h5", "/5%", 0)
	v.End()
	for i := range 600 {
		many.Append("one.h5", "/5%", i%2*2)
		check(w.Flush())
	}
	check(w.Close())
	filetest.Python(t, ".", `
f = h5py.File("a.h5")
assert f["none"][()].shape == (0, 4) and f["none"].is_virtual
assert list(f["rows"][()].flat) == [3, 4, 5, 6, -1, -1, 7, 8, 1, 2]
assert f["rows"].maxshape == (5, 1, 2) and len(f["rows"].virtual_sources()) == 4
assert list(f["many"][()].flat) == [1, 2, 5, 6] * 300 and f["many"].maxshape == (None, 1, 2)
assert len(f["many"].virtual_sources()) == 2 + 600 - 512 and list(f["many"][513].flat) == [5, 6]
`)
}

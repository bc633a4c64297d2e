package chunkindex

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// The script writes a data set with each kind of index, with some of about SIZE chunks unwritten,
// and prints what it stored in each.
const script = `
import json
cases = []
def case(name, kind, shape, maxshape=None, far=(), libver="latest", userblock_size=0, early=False, chunks=(1, 2), **settings):
    dcpl = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    dcpl.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY if early else h5py.h5d.ALLOC_TIME_DEFAULT)
    with h5py.File(name, "w", libver=libver, userblock_size=userblock_size) as f:
        data = f.create_dataset("data", (max(far, default=shape[0] - 1) + 1, shape[1]), "u1", maxshape=maxshape, chunks=chunks, dcpl=dcpl, **settings)
        for i in range(9):  # which carry the header on into further blocks
            data.attrs[f"note_{i}"] = np.arange(9)
        grid = list(np.ndindex(-(-shape[0] // chunks[0]), -(-shape[1] // chunks[1])))
        written = grid if len(grid) == 1 else grid[: len(grid) // 3] + grid[2 * len(grid) // 3 :: 2]
        stored = {}
        for position in written + [(row, 0) for row in far]:
            stored[position] = rng.bytes(int(rng.integers(3, 9)) if settings else int(np.prod(chunks)))
            data.id.write_direct_chunk(tuple(np.multiply(position, chunks)), stored[position], position[0] % 2 if settings else 0)
        header = h5py.h5o.get_info(data.id).addr
        maxshape = [2**64 - 1 if n is None else n for n in data.maxshape]
        sample = (written if early else grid) + [(row - back, 0) for row in far for back in (0, 1, 2000)]
        cases.append(dict(Name=name, Kind=kind, Header=header, Dims=data.shape, MaxDims=maxshape, Chunks=[
            dict(Position=p, Stored=stored.get(p, b"").hex(), Skipped=p[0] % 2 if settings and p in stored else 0) for p in sample]))
far = [SIZE**2 // 30, SIZE**2 // 4] if SIZE > 1000 else []
for suffix, settings in ("", {}), ("_filtered", {"compression": "gzip", "userblock_size": 512}):
    case("btree1" + suffix, 0, (SIZE, 5), libver="earliest", **settings)
    case("single" + suffix, 1, (3, 2), chunks=(3, 2), **settings)
    case("fixed" + suffix, 3, (9, 5), (12, 9), **settings)
    case("fixed_pages" + suffix, 3, (SIZE, 3), **settings)
    case("extensible" + suffix, 4, (SIZE // 4, 3), (None, 3), far, **settings)
    case("extensible_second" + suffix, 4, (3, 99), (4, None), **settings)
    case("btree2" + suffix, 5, (SIZE, 5), (None, None), **settings)
case("implicit", 2, (9, 5), early=True)
print(json.dumps(cases))
`

type fixture struct {
	Name          string
	Kind          int
	Header        uint64
	Dims, MaxDims []uint64
	Chunks        []struct {
		Position []uint64
		Stored   string
		Skipped  uint32
	}
	content []byte
}

func fixtures(t testing.TB, size string) (all []fixture) {
	folder := t.TempDir()
	err := json.Unmarshal([]byte(filetest.Python(t, folder, strings.ReplaceAll(script, "SIZE", size))), &all)
	for i := 0; i < len(all) && err == nil; i++ {
		all[i].content, err = os.ReadFile(filepath.Join(folder, all[i].Name))
	}
	if err != nil || len(all) == 0 {
		t.Fatal(err)
	}
	return all
}

func (f *fixture) index(r io.ReaderAt) (*Index, error) {
	super, err := ReadSuperblock(bytes.NewReader(f.content), int64(len(f.content)))
	if err != nil {
		return nil, err
	}
	layout, err := ReadLayout(r, super, f.Header, f.Dims, f.MaxDims)
	if err != nil {
		return nil, err
	}
	return layout.Index(r), nil
}

// The size makes trees of three levels, and arrays with pages, some of them never written.
func TestEachIndexFindsWhatH5pyWrote(t *testing.T) {
	for _, f := range fixtures(t, "4000") {
		index, err := f.index(bytes.NewReader(f.content))
		if err != nil || index.layout.kind != f.Kind {
			t.Fatalf("%s: got the index %+v and %v, want kind %d", f.Name, index, err, f.Kind)
		}
		for _, want := range f.Chunks {
			chunk, err := index.Find(want.Position)
			if got := hex.EncodeToString(f.content[chunk.Offset:][:chunk.Size]); err != nil || got != want.Stored || chunk.Skipped != want.Skipped {
				t.Fatalf("%s: got %+v with %q and %v, want %+v", f.Name, chunk, got, err, want)
			}
		}
		if len(index.blocks) > cachedBlocks {
			t.Errorf("%s: %d blocks are kept", f.Name, len(index.blocks))
		}
	}
}

func TestAFlippedBitInAnIndexIsAnError(t *testing.T) {
	flips := 0
	for _, f := range fixtures(t, "150") {
		for _, magic := range []string{"FAHD", "FADB", "EAHD", "EAIB", "EADB", "BTLF\x00\x0a", "BTLF\x00\x0b", "TREE\x01"} {
			at := bytes.Index(f.content, []byte(magic))
			if at < 0 {
				continue
			}
			if magic != "TREE\x01" { // which has no checksum
				at += 9
			}
			spoilt := bytes.Clone(f.content)
			spoilt[at] ^= 1
			index, err := f.index(bytes.NewReader(spoilt))
			for i := 0; i < len(f.Chunks) && err == nil; i++ {
				_, err = index.Find(f.Chunks[i].Position)
			}
			if flips++; err == nil {
				t.Errorf("%s: a change to %q went unnoticed", f.Name, magic)
			}
		}
	}
	if flips < 20 {
		t.Errorf("only %d blocks were changed", flips)
	}
}

// A forger ends each block with its right checksum, so that changed blocks are parsed.
type forger struct{ io.ReaderAt }

func (f forger) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(dst, offset)
	if n >= 4 {
		binary.LittleEndian.PutUint32(dst[n-4:], hdf5.Checksum(dst[:n-4]))
	}
	return n, err
}

func FuzzIndex(f *testing.F) {
	all := fixtures(f, "40")
	for i, seed := range all {
		f.Add(uint8(i), seed.content, uint32(i))
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte, row uint32) {
		seed := all[int(which)%len(all)]
		var r io.ReaderAt = bytes.NewReader(content)
		if seed.content = content; seed.Kind != btree1 {
			r = forger{r}
		}
		index, err := seed.index(r)
		if err != nil {
			return
		}
		for _, position := range [][]uint64{{0, 0}, {2, 1}, {uint64(row), 0}, {0, uint64(row)}} {
			if chunk, err := index.Find(position); err == nil && (chunk.Offset < 0 || chunk.Offset+chunk.Size < chunk.Offset) {
				t.Errorf("got %+v", chunk)
			}
		}
	})
}

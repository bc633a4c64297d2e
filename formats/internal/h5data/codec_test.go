package h5data

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// A vector is a chunk as libhdf5, liblz4, libzstd or libblosc stored it.
type vector struct {
	filter        int
	plain, stored []byte
}

func vectors(t testing.TB) (all []vector) {
	for line := range strings.Lines(filetest.Python(t, t.TempDir(), `
with h5py.File("chunks.h5", "w") as f:
    for a in np.concatenate([counts(70), np.zeros(300, "u2"), np.arange(9, dtype="u2").repeat(2)]), np.full(400, 65535, "u2"):
        data = a.tobytes()
        for filter, settings in (1, {"compression": "gzip"}), (2, {"shuffle": True}), (3, {"fletcher32": True}), (32000, {"compression": "lzf"}):
            print(filter, data.hex(), f.create_dataset(None, data=a, chunks=a.shape, **settings).id.read_direct_chunk((0,))[1].hex())
        print(32004, data.hex(), (struct.pack(">QII", len(data), len(data), len(lz4(data))) + lz4(data)).hex())
        print(32008, data.hex(), bitshuffle(a, block=128).hex())
        print(32001, data.hex(), blosc(a).hex())
        print(32015, data.hex(), zstd(data).hex())
`)) {
		fields := strings.Fields(line)
		filter, _ := strconv.Atoi(fields[0])
		plain, _ := hex.DecodeString(fields[1])
		stored, _ := hex.DecodeString(fields[2])
		all = append(all, vector{filter, plain, stored})
	}
	return all
}

func decode(filter int, stored []byte, size int, blank byte) ([]byte, error) {
	dst := bytes.Repeat([]byte{blank}, size)
	return dst, decoderOf(filter)(dst[:size:size], stored, nil, 2)
}

func TestCodecsFillTheirChunkExactly(t *testing.T) {
	all := vectors(t)
	if len(all) != 16 {
		t.Fatalf("got %d vectors", len(all))
	}
	for _, v := range all {
		if got, err := decode(v.filter, v.stored, len(v.plain), 0xA5); err != nil || !bytes.Equal(got, v.plain) {
			t.Errorf("filter %d: got other bytes, or %v", v.filter, err)
		}
		for _, size := range []int{len(v.plain) - 2, len(v.plain) + 2} {
			if _, err := decode(v.filter, v.stored, size, 0); err == nil {
				t.Errorf("filter %d: %d bytes decode to %d", v.filter, len(v.plain), size)
			}
		}
		for size := range len(v.stored) {
			if _, err := decode(v.filter, v.stored[:size], len(v.plain), 0); err == nil {
				t.Errorf("filter %d: %d of %d stored bytes decode", v.filter, size, len(v.stored))
			}
		}
	}
}

func FuzzCodecs(f *testing.F) {
	for _, v := range vectors(f) {
		f.Add(uint16(v.filter), v.stored, uint16(len(v.plain)))
	}
	f.Fuzz(func(t *testing.T, filter uint16, stored []byte, size uint16) {
		if decoderOf(int(filter)) == nil {
			return
		}
		first, err := decode(int(filter), stored, int(size), 0)
		second, again := decode(int(filter), stored, int(size), 0xFF)
		if (err == nil) != (again == nil) || err == nil && !bytes.Equal(first, second) {
			t.Errorf("the result depends on what the buffer held: %v, %v", err, again)
		}
	})
}

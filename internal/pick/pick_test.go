package pick_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/pick"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

const untouched = 0xa5

// choices holds ways to pick from 9 frames. The headers of the two lists differ in size for most.
var choices = [][]uint32{{0}, {8}, {3}, {0, 1}, {1, 4, 5, 8}, {0, 2, 4, 6, 7}, {0, 1, 2, 3, 4, 5, 6, 7, 8}}

func noise(random *rand.Rand, size int64) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// launch returns a buffer of so many bytes, and checks that the kernel wrote nothing beyond them.
func launch(t *testing.T, driver devices.Driver, kernel *kernels.Kernel, params *pick.Params, from []byte, frames []uint32, size int64) []byte {
	t.Helper()
	to := bytes.Repeat([]byte{untouched}, int(size)+256)
	if err := drivertest.Launch(driver, kernel, params, from, kernels.AsBytes(slices.Clone(frames)), to); err != nil {
		t.Fatal(err)
	}
	if bytes.Count(to[size:], []byte{untouched}) != 256 {
		t.Fatalf("%+v of %v writes beyond its output", params, frames)
	}
	return to[:size]
}

func TestPictures(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, size := range []int64{1, 3, 4, 255, 256, 257, 1024, 1025, 70001} {
			stride, words := (size+255)/256*256, (size+3)/4*4
			from := noise(random, 8*stride+words)
			for _, frames := range choices {
				params := &pick.Params{Frames: len(frames), Bytes: size, Stride: stride}
				to := launch(t, driver, pick.Pictures, params, from, frames, int64(len(frames)-1)*stride+words)
				for i, frame := range frames {
					if !bytes.Equal(to[int64(i)*stride:][:size], from[int64(frame)*stride:][:size]) {
						t.Fatalf("of the frames %v of %d bytes, frame %d is wrong", frames, size, frame)
					}
				}
			}
		}
	})
}

func TestLists(t *testing.T) {
	header := func(frames int) int64 { return messages.Image{Frames: frames}.ListHeader() }
	listOf := func(frames [][]byte, record int64) (ends []uint32, records []byte) {
		for _, frame := range frames {
			records = append(records, frame...)
			ends = append(ends, uint32(int64(len(records))/record))
		}
		return ends, records
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		random := rand.New(rand.NewPCG(3, 4))
		for _, record := range []int64{1, 3, 8, 40} {
			for _, counts := range [][9]int64{{}, {1, 1, 1, 1, 1, 1, 1, 1, 1}, {0, 5, 0, 0, 4097, 2, 300, 0, 7}, {9000, 0, 1, 17, 0, 0, 0, 3, 0}} {
				var all [][]byte
				for _, count := range counts {
					all = append(all, noise(random, count*record))
				}
				ends, records := listOf(all, record)
				from := append(noise(random, header(9)), records...)
				copy(from, kernels.AsBytes(ends))
				for _, frames := range choices {
					var picked [][]byte
					for _, frame := range frames {
						picked = append(picked, all[frame])
					}
					ends, records := listOf(picked, record)
					params := &pick.Params{Frames: len(frames), Bytes: record, Header: header(9), PickedHeader: header(len(frames))}
					to := launch(t, driver, pick.Lists, params, from, frames, params.PickedHeader+int64(len(records)))
					if !bytes.HasPrefix(to, kernels.AsBytes(ends)) || !bytes.Equal(to[params.PickedHeader:], records) {
						t.Fatalf("the frames %v of a list with %v records of %d bytes are wrong", frames, counts, record)
					}
				}
			}
		}
	})
}

// A grid has at most 65,535 rows, and a batch of tiny frames can have more.
func TestMoreFramesThanAGridHasRows(t *testing.T) {
	const picked = 66000
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		from, frames := make([]uint32, 2*picked), make([]uint32, picked)
		for i := range frames {
			frames[i], from[2*i+1] = uint32(2*i+1), uint32(2*i+1)
		}
		to := launch(t, driver, pick.Pictures, &pick.Params{Frames: picked, Bytes: 4, Stride: 4}, kernels.AsBytes(from), frames, 4*picked)
		if !bytes.Equal(to, kernels.AsBytes(frames)) {
			t.Error("the frames are wrong")
		}
	})
}

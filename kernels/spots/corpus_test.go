package spots_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/spots"
	"github.com/pixelbaton/baton/kernels/strong"
)

type figures struct {
	Strong     uint32 `json:"strong_pixels"`
	CRC32      string `json:"crc32"`
	Components uint32 `json:"components_4conn"`
	Sized      uint32 `json:"components_3_to_1000_pixels"`
}

func TestRealFramesGiveTheManifestsSpots(t *testing.T) {
	for name, decode := range map[string]func(*testing.T, []byte, []int32){
		"eiger4m/bitshuffle.h5": decodeChunk, "frames/in16c_010001.cbf": decodeByteOffsets,
	} {
		var want struct {
			Rows, Columns int
			Spots         map[string]figures
		}
		kerneltest.Expected(t, name, &want)
		pixels := make([]int32, want.Rows*want.Columns)
		decode(t, kerneltest.Corpus(t, name), pixels)
		drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
			for _, algorithm := range []string{"dispersion", "dispersion_extended"} {
				if got := analyse(t, driver, pixels, want.Columns, algorithm != "dispersion"); got != want.Spots[algorithm] {
					t.Errorf("%s by %s: %+v, want %+v", name, algorithm, got, want.Spots[algorithm])
				}
			}
		})
	}
}

func analyse(t *testing.T, driver devices.Driver, pixels []int32, width int, extended bool) figures {
	p := &strong.Params{
		Width: width, Height: len(pixels) / width, Frames: 1, Capacity: len(pixels) / 4,
		Extended: extended, Radius: 3, MinLocal: 2, SigmaBackground: 6, SigmaStrong: 3, Gain: 1,
	}
	list := make([]byte, strong.ListBytes(1, p.Capacity))
	err := drivertest.Launch(driver, strong.Kernel, p, kernels.AsBytes(pixels), list, make([]byte, p.CountsBytes()), make([]byte, p.ScratchBytes()))
	if err != nil {
		t.Fatal(err)
	}
	join := func(minSize, maxSize int) spots.Summary {
		q := &spots.Params{
			Width: p.Width, Height: p.Height, Frames: 1, MaxStrong: p.Capacity,
			MinSize: minSize, MaxSize: maxSize, MaxSeparation: math.Inf(1), Checksum: true,
		}
		result := make([]byte, spots.ResultBytes(1, 0))
		if err := spots.Kernel.Go(kernels.Call{Params: q, Buffers: [][]byte{list, result, make([]byte, q.ScratchBytes())}}); err != nil {
			t.Fatal(err)
		}
		summaries, _ := spots.ViewResult(result, 1)
		return summaries[0]
	}
	all := join(1, math.MaxInt32)
	return figures{Strong: all.Strong, CRC32: fmt.Sprintf("%08x", all.CRC32), Components: all.Spots, Sized: join(3, 1000).Spots}
}

func decodeChunk(t *testing.T, file []byte, pixels []int32) {
	chunk := kerneltest.FindChunks(file, 4*len(pixels), 8192)[0]
	if err := bitshuffle.Decode(kernels.AsBytes(pixels), chunk, 4, bitshuffle.LZ4, 0); err != nil {
		t.Fatal(err)
	}
}

// decodeByteOffsets reads a CBF file whose differences all fit in 16 bits.
func decodeByteOffsets(_ *testing.T, file []byte, pixels []int32) {
	_, data, _ := bytes.Cut(file, []byte{0x0c, 0x1a, 0x04, 0xd5})
	value := int32(0)
	for i := range pixels {
		step := int32(int8(data[0]))
		if data = data[1:]; step == math.MinInt8 {
			step, data = int32(int16(binary.LittleEndian.Uint16(data))), data[2:]
		}
		value += step
		pixels[i] = value
	}
}

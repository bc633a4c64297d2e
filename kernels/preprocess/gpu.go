package preprocess

import (
	_ "embed"
	"strconv"

	"github.com/pixelbaton/baton/kernels"
)

var (
	//go:embed warp.cuh
	warpSource string
	//go:embed launch.cuh
	launchSource string
	//go:embed lz4.cuh
	lz4Source string
	//go:embed copy.cuh
	copySource string
	//go:embed planes.cuh
	planesSource string
	//go:embed preprocess.cu
	entrySource string
	//go:embed preprocess.ptx
	ptx string
)

var program = &kernels.Program{
	Name:   "preprocess",
	Source: warpSource + launchSource + lz4Source + copySource + planesSource + entrySource,
	PTX:    ptx,
}

const (
	lanes         = 32       // threads in a group
	spanPixels    = 4096     // SPAN
	overreadBytes = 16       // planes are read in whole words
	maxFusedBytes = 64 << 10 // larger blocks would leave too few groups resident, and copy_literals counts on it
)

// warpBytes returns sizeof(Warp).
func warpBytes(target kernels.Target) int {
	if target.NVIDIA {
		return 512
	}
	return 640
}

// sharedBlockBytes returns the shared memory for a decoded block. Rounding up to whole words of each
// plane leaves room for what a shorter plane's last word reads.
func sharedBlockBytes(pixels, pixelBytes int) int {
	return (pixels + 31) &^ 31 * pixelBytes
}

// gpuParams mirrors Params in launch.cuh.
type gpuParams struct {
	stride, scratchStride uint64
	pixels, pixelBytes    uint32
	bias, threshold       uint32
	floor                 uint32
	fusedPixels           uint32
	groups                uint32
	_                     uint32
}

// routes holds the groups that each pass needs for its most demanding frame: 0 if it has no frame.
type routes struct {
	fusedGroups, decodeGroups, expandGroups, plainGroups, offsetGroups int

	fusedPixels int // in the largest block that is decoded in shared memory
}

func chooseRoutes(index *Index, target kernels.Target) routes {
	var r routes
	room := min(target.MaxSharedBytes-warpBytes(target), maxFusedBytes)
	for _, frame := range index.Frames() {
		blocks, blockPixels := int(frame.Blocks), int(frame.BlockPixels)
		switch {
		case frame.Encoding == ByteOffsets:
			r.offsetGroups = blocks
		case frame.Encoding != BitshuffleLZ4:
			r.plainGroups = kernels.GroupsFor(index.Pixels, spanPixels)
		case sharedBlockBytes(blockPixels, index.PixelBytes) <= room:
			r.fusedGroups = max(r.fusedGroups, blocks+1)
			r.fusedPixels = max(r.fusedPixels, blockPixels)
		default:
			r.decodeGroups = max(r.decodeGroups, blocks+1)
			r.expandGroups = max(r.expandGroups, blocks*kernels.GroupsFor(blockPixels, spanPixels))
		}
	}
	return r
}

// scratchStride returns the distance between the bit planes of frames that take two passes.
func scratchStride(index *Index) int64 {
	return (int64(index.Pixels)*int64(index.PixelBytes) + overreadBytes + 255) &^ 255
}

func passes(launch any, target kernels.Target) []kernels.Pass {
	params := launch.(*Params)
	index := params.Index
	r := chooseRoutes(index, target)
	common := newGPUParams(params, r.fusedPixels)
	bits := strconv.Itoa(8 * index.PixelBytes)

	var list []kernels.Pass
	add := func(entry string, groups, blockBytes int) {
		if groups == 0 {
			return
		}
		own := common
		own.groups = uint32(groups)
		list = append(list, kernels.Pass{
			Entry: entry, Groups: [3]int{groups * index.Count}, Threads: [3]int{lanes},
			SharedBytes: warpBytes(target) + blockBytes, Params: kernels.BytesOf(&own),
		})
	}
	add("fused_"+bits, r.fusedGroups, sharedBlockBytes(r.fusedPixels, index.PixelBytes))
	add("decode", r.decodeGroups, 0)
	add("expand_"+bits, r.expandGroups, 0)
	add("plain", r.plainGroups, 0)
	add("byte_offsets", r.offsetGroups, 0)
	return list
}

func newGPUParams(params *Params, fusedPixels int) gpuParams {
	index := params.Index
	p := gpuParams{
		stride: uint64(params.Stride), scratchStride: uint64(scratchStride(index)),
		pixels: uint32(index.Pixels), pixelBytes: uint32(index.PixelBytes), fusedPixels: uint32(fusedPixels),
	}
	if params.Signed {
		p.bias = 1 << (8*index.PixelBytes - 1)
	}
	p.threshold = uint32(max(int64(params.Limit)+int64(p.bias), 0))
	p.floor = uint32(max(params.floor()+int64(p.bias), 0))
	return p
}

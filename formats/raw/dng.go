package raw

import (
	"fmt"
	"image"
	"io"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/tiff"
	"github.com/pixelbaton/baton/internal/sys/libraw"
)

// The tags of Adobe's Digital Negative specification, version 1.7.
const (
	tagSubdirectories   = 330
	tagDNGVersion       = 50706
	tagLinearization    = 50712
	tagDefaultScale     = 50718
	tagDefaultOrigin    = 50719
	tagDefaultSize      = 50720
	tagAsShotWhiteXY    = 50729
	tagBaselineExposure = 50730
	tagActiveArea       = 50829
	tagNoiseProfile     = 51041
)

var opcodeTags = [...]uint64{1: 51008, 2: 51009, 3: 51022}

// A negative is the raw image of a DNG file, while its corrections are read.
type negative struct {
	*Meta
	main, image *tiff.Directory

	// stored and active are the file's whole image and its active area, in the picture's places.
	// LibRaw's picture may begin a little inside the active area.
	stored, active image.Rectangle
	planes         int
}

// readCorrections never fails, since a picture is worth more than its corrections.
func readCorrections(content io.ReaderAt, samples libraw.Samples, meta *Meta) {
	meta.Corrections.Scale = squaring(samples.PixelAspect)
	head := make([]byte, 16)
	if _, err := content.ReadAt(head, 0); err != nil || !tiff.Is(head) {
		return
	}
	main := tiff.ReadDirectory(content, head, 0)
	if main.Bytes(tagDNGVersion) == nil {
		return
	}
	n := negative{Meta: meta, main: main, image: findRawImage(content, head, main), planes: min(samples.Step, 3)}
	n.stored = image.Rectangle{Max: samples.Stored}.Sub(image.Pt(samples.Left, samples.Top))
	n.active = n.stored
	if area := n.numbers(n.image, tagActiveArea, "ActiveArea", 4); area != nil {
		if area := rectangle(area[1], area[0], area[3], area[2]).Add(n.stored.Min).Intersect(n.stored); !area.Empty() {
			n.active = area
		}
	}
	if scratch := *main; scratch.Bytes(tagAsShotWhiteXY) != nil {
		meta.Scene.Balance = [4]float32{} // LibRaw 0.20 overlooks this record of the balance
	}
	n.readExposure()
	n.readScale()
	n.readCrop(image.Rect(0, 0, samples.Width, samples.Height))
	for list := 1; list < len(opcodeTags); list++ {
		scratch := *n.image // a broken tag spoils no other
		if data := scratch.Bytes(opcodeTags[list]); scratch.Err != nil {
			n.fault("OpcodeList%d is malformed and left out: it is over 16 MiB, or not all in the file", list)
		} else if len(data) > 0 {
			n.readOpcodes(list, data)
		}
	}
}

// findRawImage returns the first directory that is no preview or mask.
func findRawImage(content io.ReaderAt, head []byte, main *tiff.Directory) *tiff.Directory {
	const mosaic, linearRaw, mostImages = 32803, 34892, 16
	isRaw := func(d *tiff.Directory) bool {
		return d.Number(tiff.TagSubfile, 0) == 0 && slices.Contains([]uint64{mosaic, linearRaw}, d.Number(tiff.TagPhotometric, 0))
	}
	if isRaw(main) {
		return main
	}
	offsets := main.Numbers(tagSubdirectories)
	for _, offset := range offsets[:min(len(offsets), mostImages)] {
		if child := tiff.ReadDirectory(content, head, int64(offset)); isRaw(child) {
			return child
		}
	}
	return main
}

// mostFaults keeps a damaged file from filling a screen.
const mostFaults = 8

func (n *negative) fault(format string, args ...any) {
	if faults := &n.Corrections.Faults; len(*faults) < mostFaults {
		*faults = append(*faults, fmt.Sprintf(format, args...))
	} else if len(*faults) == mostFaults {
		*faults = append(*faults, "more of its corrections are left out")
	}
}

// numbers returns the values of a tag, or nil unless it has so many that are all finite.
func (n *negative) numbers(directory *tiff.Directory, tag uint64, name string, count int) []float64 {
	scratch := *directory
	values := scratch.Floats(tag)
	if len(values) >= count && isFinite(values[:count]...) {
		return values[:count]
	}
	// Some cameras write 0/0 for a value that they do not know.
	if scratch.Err != nil || len(values) > 0 && !math.IsNaN(values[0]) {
		n.fault("%s is malformed and left out", name)
	}
	return nil
}

func isFinite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !(math.Abs(value) <= math.MaxFloat32) })
}

// furthest is beyond any picture.
const furthest = 1 << 20

// rectangle is empty unless its corners are in order.
func rectangle(left, top, right, bottom float64) image.Rectangle {
	place := func(at float64) int { return int(min(max(math.Round(at), -furthest), furthest)) }
	return image.Rectangle{Min: image.Pt(place(left), place(top)), Max: image.Pt(place(right), place(bottom))}
}

func (n *negative) readExposure() {
	const mostStops = 10
	if stops := n.numbers(n.main, tagBaselineExposure, "BaselineExposure", 1); stops != nil && math.Abs(stops[0]) > mostStops {
		n.fault("BaselineExposure is left out: it is %g stops", stops[0])
	} else if stops != nil {
		n.Corrections.Exposure = stops[0]
	}
	// The specification moved this tag from the one directory to the other.
	for _, directory := range []tiff.Directory{*n.main, *n.image} {
		if profile := directory.Floats(tagNoiseProfile); len(profile) >= 2 && profile[0] > 0 && profile[0] < 1 {
			n.Corrections.Noise = profile[0]
		}
	}
}

func (n *negative) readScale() {
	switch scale := n.numbers(n.image, tagDefaultScale, "DefaultScale", 2); {
	case scale == nil:
	case isScale(scale[0]) && isScale(scale[1]):
		n.Corrections.Scale = [2]float64(scale)
	default:
		n.fault("DefaultScale is left out: it is %g × %g, and each must be from 1/%d to %[3]d", scale[0], scale[1], mostStretch)
	}
}

func (n *negative) readCrop(picture image.Rectangle) {
	origin, size := n.numbers(n.image, tagDefaultOrigin, "DefaultCropOrigin", 2), n.numbers(n.image, tagDefaultSize, "DefaultCropSize", 2)
	if origin == nil && size == nil {
		return
	}
	crop := image.Rectangle{Max: n.active.Size()}
	if size != nil {
		crop = rectangle(0, 0, size[0], size[1])
	}
	if origin != nil {
		crop = crop.Add(rectangle(origin[0], origin[1], 0, 0).Min)
	}
	if n.Corrections.Crop = crop.Add(n.active.Min).Intersect(picture); n.Corrections.Crop.Empty() {
		n.fault("DefaultCrop is left out: it holds nothing of the picture")
	}
}

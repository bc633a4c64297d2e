package imagefile

import (
	"io"
	"regexp"
	"strconv"
)

// ImageJ stores a stack's images one after another, and counts them in the description. Past 4 GiB,
// it writes no directory but the first.

var imageJCount = regexp.MustCompile(`^ImageJ=(?s:.*?)\nimages=(\d{1,9})\s`)

// asImageJStack makes the first page of a TIFF file stand for all, if they lie so.
func (image *Image) asImageJStack(content io.ReaderAt, d *directory, t *tiling, index int) error {
	match := imageJCount.FindStringSubmatch(d.text(tagDescription) + "\n")
	if match == nil || !t.contiguous() {
		return nil
	}
	count, _ := strconv.ParseInt(match[1], 10, 64)
	start, size := int64(t.offsets[0]), int64(image.Size())
	if count < 2 || d.next != 0 && d.next != start+count*size {
		return nil
	}
	// A program that saves one image of a stack may keep the description, and then there is no room for a second.
	directoryFollows := d.at > start
	if directoryFollows && d.at < start+2*size {
		return nil
	}
	if n, _ := content.ReadAt(make([]byte, 1), start+size+min(size-1, 16)); n == 0 && d.next == 0 {
		return nil
	}
	image.count, image.next = int(count), 0
	if image.storedAt(start+int64(index)*size, t.swap); directoryFollows && image.end > d.at {
		return errCutShort
	}
	return nil
}

// contiguous reports whether the pixels are stored plainly, in one run of bytes.
func (t *tiling) contiguous() bool {
	for i, offset := range t.offsets {
		if offset != t.offsets[0]+uint64(i*t.height*t.Width*t.Bytes) {
			return false
		}
	}
	return t.compression == uncompressed && t.width == t.Width && t.bits > 1 && !t.differenced && !t.byPlanes && t.offsets[0] != 0
}

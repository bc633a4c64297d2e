package tiff

import (
	"regexp"
	"strconv"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// ImageJ stores a stack's images one after another, and counts them in the description. Past 4 GiB,
// it writes no directory but the first.

var imageJCount = regexp.MustCompile(`^ImageJ=(?s:.*?)\nimages=(\d{1,9})\s`)

// A Stack is images of one layout that follow each other in a file.
type Stack struct {
	Count int

	first       *Layout
	start, size int64
	directory   int64
}

// ImageJStack returns the stack that the first page of a file stands for, or nil.
func (d *Directory) ImageJStack(l *Layout) *Stack {
	match := imageJCount.FindStringSubmatch(d.Text(TagDescription) + "\n")
	if match == nil || !l.contiguous() {
		return nil
	}
	count, _ := strconv.ParseInt(match[1], 10, 64)
	start, size := int64(l.offsets[0]), int64(l.Height*l.pitch())
	if count < 2 || d.Next != 0 && d.Next != start+count*size {
		return nil
	}
	// A program that saves one image of a stack may keep the description, and then there is no room for a second.
	if d.At > start && d.At < start+2*size {
		return nil
	}
	if n, _ := d.content.ReadAt(make([]byte, 1), start+size+min(size-1, 16)); n == 0 && d.Next == 0 {
		return nil
	}
	return &Stack{Count: int(count), first: l, start: start, size: size, directory: d.At}
}

// Layout returns that of one image.
func (s *Stack) Layout(index int) (*Layout, error) {
	l := *s.first
	l.blockHeight, l.offsets, l.sizes = l.Height, []uint64{uint64(s.start + int64(index)*s.size)}, []uint64{uint64(s.size)}
	if s.directory > s.start && l.End() > s.directory {
		return nil, input.ErrCutShort
	}
	return &l, nil
}

// contiguous reports whether the pixels are stored plainly, in one run of bytes.
func (l *Layout) contiguous() bool {
	for i, offset := range l.offsets {
		if offset != l.offsets[0]+uint64(i*l.blockHeight*l.pitch()) {
			return false
		}
	}
	return l.plain() && l.offsets[0] != 0
}

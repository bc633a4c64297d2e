package crystfel

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// maxCellBytes is many times the size of a file of a cell.
const maxCellBytes = 1 << 16

// A StreamReader reads a stream of CrystFEL's format 2, one chunk at a time. It takes gzip, and streams
// that were joined end to end. It leaves out a chunk that is cut short, and [StreamReader.Warnings] says so.
type StreamReader struct {
	name  string
	file  io.Closer
	lines lines
	err   error

	cell     symmetry.Cell
	lattice  string
	cellText string

	// cuts counts the places where the stream is cut short, and firstCut is the line of the first.
	cuts, firstCut int64

	// These have room for the longest lists so far.
	peaks       []Peak
	reflections []Reflection
}

// OpenStream opens a file and reads its header. Its errors and those of the reader name the file.
func OpenStream(path string) (*StreamReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := newStreamReader(file, path)
	if err != nil {
		_ = file.Close() // it was only read
		return nil, err
	}
	r.file = file
	return r, nil
}

// IsStream reports whether a file begins as an uncompressed stream does.
func IsStream(file io.ReaderAt) bool {
	start := make([]byte, len(streamStart))
	n, _ := file.ReadAt(start, 0)
	return string(start[:n]) == streamStart
}

func newStreamReader(file io.Reader, name string) (*StreamReader, error) {
	text := bufio.NewReaderSize(file, maxLineBytes)
	if magic, _ := text.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		text = bufio.NewReaderSize(unzipped, maxLineBytes)
	}
	if start, err := text.Peek(len(streamStart)); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if string(start) != streamStart {
		return nil, fmt.Errorf("%s is no CrystFEL stream: it does not begin with %q", name, streamStart+"2.3")
	}
	r := &StreamReader{name: name, lines: lines{text: text}}
	if r.err = r.named(r.findChunk()); r.err != nil && !errors.Is(r.err, io.EOF) {
		return nil, r.err
	}
	return r, nil
}

// Next returns the next whole chunk, which is the caller's to keep, or io.EOF. An error is final.
func (r *StreamReader) Next() (*Chunk, error) {
	for r.err == nil {
		chunk, err := r.nextChunk()
		if err == nil {
			return chunk, nil
		}
		if errors.Is(err, errCut) {
			r.noteCut()
			if r.lines.torn && r.lines.again == nil {
				r.err = io.EOF
			}
		} else {
			r.err = r.named(err)
		}
	}
	return nil, r.err
}

func (r *StreamReader) nextChunk() (*Chunk, error) {
	if err := r.findChunk(); err != nil {
		return nil, err
	}
	r.lines.again = nil
	return r.readChunk()
}

func (r *StreamReader) named(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("%s: line %d: %w", r.name, r.lines.number, err)
}

func (r *StreamReader) noteCut() {
	if r.cuts++; r.cuts == 1 {
		r.firstCut = r.lines.number
	}
}

// Warnings says where the part that has been read is cut short.
func (r *StreamReader) Warnings() []string {
	switch r.cuts {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("%s is cut short at line %d: only its whole chunks count", r.name, r.firstCut)}
	}
	return []string{fmt.Sprintf("%s is cut short in %d places, first at line %d: only its whole chunks count", r.name, r.cuts, r.firstCut)}
}

// Close closes the file.
func (r *StreamReader) Close() error { return r.file.Close() }

// findChunk reads any headers, and stops before the first line of a chunk.
func (r *StreamReader) findChunk() error {
	for {
		line, err := r.lines.next()
		if err != nil {
			return err
		}
		switch start := streamStartIn(line); {
		case string(line) == chunkStart:
			r.lines.again = line
			return nil
		case r.lines.torn:
			err = errCut
		case start != nil && !bytes.HasPrefix(start, []byte(streamStart+"2.")):
			return fmt.Errorf("it is of %q, and only format 2 is supported", start)
		case string(line) == geometryStart:
			err = r.lines.until(geometryEnd, func([]byte) error { return nil })
		case string(line) == cellStart:
			err = r.readCell()
		case string(line) == chunkEnd || string(line) == crystalStart:
			return fmt.Errorf("%q stands outside any chunk", line)
		}
		if errors.Is(err, errCut) {
			r.noteCut()
		} else if err != nil {
			return err
		}
	}
}

func (r *StreamReader) readCell() error {
	var text []byte
	err := r.lines.until(cellEnd, func(line []byte) error {
		if text = append(append(text, line...), '\n'); len(text) > maxCellBytes {
			return fmt.Errorf("the cell is longer than the limit of %d bytes", maxCellBytes)
		}
		return nil
	})
	if err == nil && string(text) != r.cellText {
		r.cellText = string(text)
		// A cell file may give only a lattice type, and the crystals have their own cells in any case.
		r.cell, r.lattice, _ = ParseCell(text)
	}
	return err
}

// Cell returns that of the last header read, with its lattice as [ReadCell] names it. Both are zero if no
// header has had a whole cell.
func (r *StreamReader) Cell() (cell symmetry.Cell, lattice string) { return r.cell, r.lattice }

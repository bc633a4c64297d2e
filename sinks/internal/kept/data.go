package kept

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"sync"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

const framesPath = "/entry/data/data"

// dataFiles are those of one master, or of one worker.
type dataFiles struct {
	stem, worker string

	files, frames int
	current       *dataFile
}

type dataFile struct {
	path   string
	writer *h5file.Writer
	layout layout

	frames, checksums *h5file.Table

	// before counts the frames of earlier files, or is -1 if others write some. reserved is the room that is left.
	before, rows, reserved int
	ended                  bool
}

// write returns zlib's CRC-32 of a frame's chunk, or -1, so that a damaged frame stays so.
func (f *dataFile) write(frame *Frame) (checksum int64) {
	const worthACore = 256 << 10
	sum := func() { checksum = int64(crc32.ChecksumIEEE(frame.Chunk)) }
	var summing sync.WaitGroup
	switch {
	case frame.Damaged:
		checksum = -1
	case len(frame.Chunk) < worthACore:
		sum()
	default:
		summing.Go(sum)
	}
	f.frames.AppendChunk(frame.Chunk)
	summing.Wait()
	return checksum
}

func (d *dataFiles) add(f *Frame, c *committer) (err error) {
	if d.current != nil && (d.current.layout != f.layout() || d.current.rows == f.layout().framesPerFile()) {
		d.end(c)
	}
	if d.current == nil {
		if d.current, err = d.create(f.layout()); err != nil {
			return err
		}
	}
	file := d.current
	c.changed(file, len(f.Chunk))
	if err := file.reserve(len(f.Chunk)); err != nil {
		return cannotWrite(file.path, err)
	}
	file.checksums.Append(1, []int64{file.write(f)})
	f.File, f.Row, f.Bytes = file.path, file.rows, int64(len(f.Chunk))
	file.rows, d.frames = file.rows+1, d.frames+1
	return cannotWrite(file.path, file.writer.Err())
}

// create passes over any number that is taken.
func (d *dataFiles) create(l layout) (*dataFile, error) {
	file := &dataFile{layout: l, before: d.frames}
	infix := ""
	if d.worker != "" {
		infix, file.before = d.worker+"_", -1
	}
	for file.writer == nil {
		d.files++
		file.path = fmt.Sprintf("%s_data_%s%06d.h5", d.stem, infix, d.files)
		if made, err := createNew(file.path); err == nil {
			file.writer = h5file.New(made)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, cannotWrite(file.path, err)
		}
	}
	const checksumsPath = "/entry/data/crc32"
	w := file.writer
	w.Group("/entry", "NXentry")
	w.Group("/entry/data", "NXdata")
	w.Attribute("/entry/data", "signal", "data")
	file.frames = w.Table(framesPath, h5file.Shape{Element: l.errorMarker(), Row: l.dims(), ChunkRows: 1, Filters: []int{hdf5.FilterBitshuffle}})
	file.checksums = w.Table(checksumsPath, h5file.Shape{Element: int64(-1), ChunkRows: 1000})
	w.Attribute(framesPath, h5file.ChecksumsAttribute, checksumsPath)
	_ = w.Flush() // so that it opens from the start; the writer keeps its failure
	return file, nil
}

// reserve refuses a chunk that would leave no room to commit those before it.
func (f *dataFile) reserve(bytes int) error {
	const forCommit, step, forIndex = 64 << 10, 32 << 20, 128
	if bytes += forIndex; f.reserved < bytes {
		if f.reserved = max(step, bytes); f.writer.Reserve(f.reserved+forCommit) != nil {
			f.reserved = 0
			return f.writer.Reserve(bytes + forCommit)
		}
	}
	f.reserved -= bytes
	return nil
}

func (d *dataFiles) end(c *committer) {
	if d.current != nil {
		d.current.ended = true
		c.changed(d.current, 0)
		d.current = nil
	}
}

func (f *dataFile) take() func() commit {
	if f.before >= 0 {
		f.writer.Attribute(framesPath, "image_nr_low", uint64(f.before+1))
		f.writer.Attribute(framesPath, "image_nr_high", uint64(f.before+f.rows))
	}
	snapshot, err := f.writer.Snapshot()
	c := commit{path: f.path, writer: f.writer, snapshot: snapshot, err: err, last: f.ended}
	return func() commit { return c }
}

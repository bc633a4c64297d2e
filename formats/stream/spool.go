package stream

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// segmentBytes is the usual size of a spool's file, and so bounds what reading one adds to the process's memory.
const segmentBytes = 64 << 20

// A spool holds on disk the frames that the backlog has no room for, until their turn to be kept.
type spool struct {
	folder string
	budget budget // which is never full

	// The segment that is being filled has no name, and goes with its last frame.
	file    *os.File
	mapped  []byte
	used    int
	segment *parcel

	strays strayFile
}

func newSpool(folder string) *spool {
	return &spool{folder: folder, budget: budget{limit: math.MaxInt64}}
}

// take makes an arrival independent of its message. If it fails, the arrival is as it was.
func (s *spool) take(a *arrival) error {
	size := 0
	for _, p := range a.pictures {
		size += len(p.data)
	}
	if s.file == nil || s.used+size > len(s.mapped) {
		if err := s.begin(max(size, segmentBytes)); err != nil {
			return s.fault(err)
		}
	}
	spooled := make(map[string]picture, len(a.pictures))
	for channel, p := range a.pictures {
		if _, err := s.file.WriteAt(p.data, int64(s.used)); err != nil {
			return s.fault(errors.Unwrap(err))
		}
		p.data, s.used = slices.Clip(s.mapped[s.used:][:len(p.data)]), s.used+len(p.data) // past it the file ends
		spooled[channel] = p
	}
	a.pictures, a.ownSeries, a.ownMask = spooled, bytes.Clone(a.ownSeries), bytes.Clone(a.ownMask)
	a.parcel, a.skipped = s.budget.hold(0, s.segment.share().release), true
	return nil
}

func (s *spool) fault(err error) error {
	return fmt.Errorf("a frame that analysis has no room for cannot wait in %s: %w", s.folder, err)
}

// create makes the folder too, since messages may come before a sink has made it.
func (s *spool) create(name string) (*os.File, error) {
	if err := os.MkdirAll(s.folder, 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(s.folder, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
}

func (s *spool) begin(size int) error {
	s.close()
	file, err := s.create(".baton-" + rand.Text() + ".spool")
	if err != nil {
		return err
	}
	var mapped []byte
	if err = os.Remove(file.Name()); err == nil {
		mapped, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	s.file, s.mapped, s.used = file, mapped, 0
	s.segment = s.budget.hold(0, func() { _ = unix.Munmap(mapped) }) // which fails only for another's memory
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // the mapping has its frames
		s.segment.release()
		s.file = nil
	}
}

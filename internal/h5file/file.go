// Package h5file writes HDF5 files that are whole at every instant, by the HDF5 File Format Specification.
//
// libhdf5 cannot: it updates its structures in place, so a kill, a full disk or a reader that comes during
// a flush finds them torn, and its SWMR mode leaves a killed file that most programs refuse.
//
// Here a [Snapshot] writes new headers beside the old ones, and one write of the superblock switches to
// them. Chunks, their indexes and the heap of strings only grow, beyond what earlier snapshots reach.
//
// libhdf5 refuses what lies past the end that the file had when it was opened. So a reader that stays can
// read all of its snapshot, but must open the file again to list a table's chunks, or to reach an object
// for the first time more than 128 snapshots later.
package h5file

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// undefined is the address of nothing.
const undefined = hdf5.Unlimited

var le = binary.LittleEndian

// A Writer makes a file that HDF5 1.8 opens, or 1.10 if it has a virtual data set. After its first
// failure it writes nothing, and Flush and Close return that failure.
//
// A value is a string, a number of a fixed size, or a slice of either. Making an object or an attribute
// again replaces it.
type Writer struct {
	file *os.File
	err  error

	// The file holds so many bytes once the writes that are behind have ended, and tail the next ones.
	written    uint64
	tail       []byte
	behind     []*write
	spareTails [][]byte

	// changes are to bytes before the tail, and are written with it.
	changes      []patch
	changedBytes int

	// padded is the length that the file was last given, with a hole after its bytes.
	padded uint64

	objects map[string]*object
	tables  []*Table
	strings heap
	slots   slots

	// switches are the small writes that show readers what the next snapshot has added in place.
	switches []patch

	// latest may never have been published.
	latest *Snapshot

	// These are the end and the root of what readers see. Only Publish changes them.
	published, root uint64
}

type patch struct {
	at    uint64
	bytes []byte
}

// Create makes a file, replacing any of that name.
func Create(path string) (*Writer, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return New(file), nil
}

// New writes to an empty file, which Close closes.
func New(file *os.File) *Writer {
	return &Writer{file: file, tail: make([]byte, len(superblock(0, 0))), objects: map[string]*object{"/": {}}}
}

func superblock(end, root uint64) []byte {
	const version, addressBytes = 2, 8
	block := append([]byte("\x89HDF\r\n\x1a\n"), version, addressBytes, addressBytes, 0)
	return checked(appendWords(block, 0, undefined, end, root))
}

func appendWords(to []byte, words ...uint64) []byte {
	for _, word := range words {
		to = le.AppendUint64(to, word)
	}
	return to
}

func checked(block []byte) []byte { return le.AppendUint32(block, hdf5.Checksum(block)) }

func (w *Writer) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *Writer) end() uint64 { return w.written + uint64(len(w.tail)) }

// pad keeps the file longer than its content until it is closed. libhdf5 takes a file's length before it
// reads the superblock, and would call the file truncated if it grew and was published in between.
func (w *Writer) pad() {
	const least = 512 << 10
	if w.err == nil && w.padded < w.written+least {
		w.padded = w.written + 2*least
		_ = w.file.Truncate(int64(w.padded)) // such a reader can try again
	}
}

// spares are places of one size that were claimed before their content was known.
type spares []uint64

func (s *spares) claim(w *Writer, count, size int) {
	for len(*s) < count {
		*s = append(*s, w.put(make([]byte, size)))
	}
}

// put is that of the writer once there is no spare.
func (s *spares) put(w *Writer, bytes []byte) (at uint64) {
	if len(*s) == 0 {
		return w.put(bytes)
	}
	at, *s = (*s)[0], (*s)[1:]
	w.rewrite(at, bytes)
	return at
}

// writeAt leaves the file's name to the caller, since it may be a draft's.
func writeAt(file *os.File, at uint64, bytes []byte) error {
	_, err := file.WriteAt(bytes, int64(at))
	return cmp.Or(errors.Unwrap(err), err)
}

// Reserve claims room past the end of the file, so that a disk which fills still takes a last snapshot.
// Its failure is not the writer's.
func (w *Writer) Reserve(bytes int) error {
	w.Wait()
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && w.end()+uint64(bytes) > limit.Cur {
		return unix.EFBIG
	}
	err := unix.Fallocate(int(w.file.Fd()), unix.FALLOC_FL_KEEP_SIZE, int64(w.written), int64(len(w.tail)+bytes))
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return err
	}
	return nil // not every file system can reserve
}

// Err returns the first failure so far.
func (w *Writer) Err() error {
	w.Wait()
	return w.err
}

// Flush lets readers see all that has been added, and returns the first failure so far.
func (w *Writer) Flush() error {
	snapshot, err := w.Snapshot()
	if err == nil {
		w.fail(snapshot.Publish())
	}
	return w.err
}

// Close finishes the file, and returns the first failure.
func (w *Writer) Close() error {
	if w.file != nil {
		_ = w.Flush() // which keeps its failure
	}
	return w.Abandon()
}

// Abandon closes the file as the last snapshot that was published left it, and returns the first failure.
func (w *Writer) Abandon() error {
	if w.Wait(); w.file != nil {
		w.fail(w.file.Truncate(int64(w.published))) // gives back what was reserved or padded
		w.fail(w.file.Close())
		w.file = nil
	}
	return w.err
}

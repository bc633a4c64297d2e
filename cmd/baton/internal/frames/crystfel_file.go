package frames

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/internal/outfile"
)

// A streamFile replaces an earlier stream at its first Write, and keeps each Write whole or not at all.
type streamFile struct {
	path string
	file *os.File

	// made says that there was no such file before.
	made bool
	size int64
	err  error
}

// claimStream locks the file against other runs. It refuses an input, and a file that holds anything but a stream.
func claimStream(path string, inputs []string) (*streamFile, error) {
	if err := outfile.NewInputs(inputs).Check(path); err != nil {
		return nil, err
	}
	foreign := fmt.Errorf("%s exists and is no CrystFEL stream, so it is not overwritten", path)
	f := &streamFile{path: path}
	var err error
	f.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if f.made = err == nil; errors.Is(err, fs.ErrExist) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil, foreign
		}
		f.file, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		return nil, f.failure(err)
	}
	outfile.Lock(f.file)
	switch info, statErr := f.file.Stat(); {
	case statErr != nil:
		err = f.failure(statErr)
	case outfile.LockedByAnother(f.file):
		err = fmt.Errorf("cannot write %s: another run is writing it", path)
	case info.Size() > 0 && !crystfel.IsStream(f.file):
		err = foreign
	default:
		return f, nil
	}
	return nil, errors.Join(err, f.file.Close())
}

func (f *streamFile) failure(err error) error {
	return fmt.Errorf("cannot write %s: %w", f.path, cmp.Or(errors.Unwrap(err), err))
}

func (f *streamFile) Write(text []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	var err error
	if f.size == 0 {
		err = f.file.Truncate(0)
	}
	if err == nil {
		_, err = f.file.WriteAt(text, f.size)
	}
	if err != nil {
		_ = f.file.Truncate(f.size) // failing that, a reader leaves out the torn chunk
		f.err = f.failure(err)
		return 0, f.err
	}
	f.size += int64(len(text))
	return len(text), nil
}

// Close gives any failure again. It removes a file that it made and never wrote.
func (f *streamFile) Close() error {
	if f.made && f.size == 0 {
		_ = os.Remove(f.path) // an empty file does no harm
	}
	if err := f.file.Close(); err != nil && f.err == nil { // a network file system tells of a full disk only now
		f.err = f.failure(err)
	}
	return f.err
}

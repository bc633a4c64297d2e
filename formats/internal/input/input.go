// Package input holds what the readers of files share: how a file is opened, how its faults are
// worded, and scratch memory.
package input

import (
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/pixelbaton/baton/messages"
)

// Stat describes a file or folder. Its error wraps messages.ErrMissing and the cause.
func Stat(name string, root string) (fs.FileInfo, error) {
	if err := Confine(name, root); err != nil {
		return nil, missing(name, err)
	}
	info, err := os.Stat(name)
	return info, missing(name, err)
}

// Open opens a regular file for reading, with errors as from Stat.
func Open(name string, root string) (*os.File, fs.FileInfo, error) {
	info, err := Stat(name, root)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, nil, missing(name, errors.New("not a regular file"))
	}
	file, err := os.Open(name)
	return file, info, missing(name, err)
}

func missing(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err == nil {
		return nil
	}
	return blame(messages.ErrMissing, name, err)
}

// PathOf returns the clean path of a name that is absolute, or relative to a root.
func PathOf(name, root string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(root, name)
}

// SplitPath parts FILE:/path, or FILE::/path as silx spells it, unless a file has the whole name.
func SplitPath(name string, root string) (file, path string) {
	at := strings.LastIndex(name, ":/")
	if at <= 0 {
		return name, ""
	}
	if _, err := Stat(name, root); err == nil {
		return name, ""
	}
	return strings.TrimSuffix(name[:at], ":"), name[at+1:]
}

// Damaged returns the error for a file that is there and cannot be read.
func Damaged(name string, cause error) error {
	return blame(messages.ErrDamaged, name, cause)
}

// Unsupported returns the error for a sound file that Baton does not read. The cause names the format.
// It wraps errors.ErrUnsupported, and is neither missing nor damaged.
func Unsupported(name string, cause error) error {
	return unsupported{fmt.Errorf("unsupported: %s: %w", name, cause)}
}

type unsupported struct{ error }

func (e unsupported) Unwrap() []error { return []error{e.error, errors.ErrUnsupported} }

// blame spares a file when the process is out of descriptors. libhdf5 says that only in words.
func blame(kind error, name string, cause error) error {
	if strings.Contains(strings.ToLower(cause.Error()), syscall.EMFILE.Error()) {
		return fmt.Errorf("%s: %w", name, cause)
	}
	return fmt.Errorf("%w: %s: %w", kind, name, cause)
}

// scratch holds buffers by the power of two that is their capacity.
var scratch [bits.UintSize]sync.Pool

// Borrow returns a buffer of any content.
func Borrow(size int) *[]byte {
	class := bits.Len(uint(max(size, 1) - 1))
	buffer, _ := scratch[class].Get().(*[]byte)
	if buffer == nil {
		buffer = new(make([]byte, 1<<class))
	}
	*buffer = (*buffer)[:size]
	return buffer
}

// Recycle takes back a buffer that Borrow gave.
func Recycle(buffer *[]byte) {
	scratch[bits.Len(uint(cap(*buffer)-1))].Put(buffer)
}

// InPieces reads so many bytes, and hands each piece to take while it is still in the core's own cache.
func InPieces(size int, read func(piece []byte, offset int) error, take func(piece []byte)) error {
	spare := Borrow(256 << 10)
	defer Recycle(spare)
	for offset := 0; offset < size; offset += len(*spare) {
		piece := (*spare)[:min(len(*spare), size-offset)]
		if err := read(piece, offset); err != nil {
			return err
		}
		take(piece)
	}
	return nil
}

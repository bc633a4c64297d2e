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

	"github.com/pixelbaton/baton/messages"
)

// Allow says whether a file, given by its absolute path, may be opened. Nil allows all.
type Allow = func(path string) error

// Open opens a regular file for reading. Its error wraps messages.ErrMissing and the cause.
func Open(name string, allow Allow) (*os.File, fs.FileInfo, error) {
	file, info, err := open(name, allow)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %s: %w", messages.ErrMissing, name, err)
	}
	return file, info, nil
}

func open(name string, allow Allow) (*os.File, fs.FileInfo, error) {
	if allow != nil {
		path, err := filepath.Abs(name)
		if err == nil {
			err = allow(path)
		}
		if err != nil {
			return nil, nil, err
		}
		name = path // what was allowed, whatever links and dots the name had
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, nil, errors.New("not a regular file")
	}
	file, err := os.Open(name)
	return file, info, err
}

// SplitPath parts FILE:/path, or FILE::/path as silx spells it, unless a file has the whole name.
func SplitPath(name string, allow Allow) (file, path string) {
	at := strings.LastIndex(name, ":/")
	if at <= 0 {
		return name, ""
	}
	if whole, _, err := open(name, allow); err == nil {
		_ = whole.Close() // nothing was written
		return name, ""
	}
	return strings.TrimSuffix(name[:at], ":"), name[at+1:]
}

// Damaged returns the error for a file that is there and cannot be read.
func Damaged(name string, cause error) error {
	return fmt.Errorf("%w: %s: %w", messages.ErrDamaged, name, cause)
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

// Package outfile keeps a run's output files from its inputs, and from other runs.
package outfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A run holds a shared lock on one byte far past the end. That keeps no reader out, even on NFS, where
// the lock that libhdf5 takes for reading is of the same kind and covers every byte.
const lockedByte = 1 << 62

// Lock says that this run writes the file, until it is closed.
func Lock(file *os.File) {
	// Not every file system has locks.
	_ = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK, Start: lockedByte, Len: 1})
}

// LockedByAnother reports whether another run writes the file.
func LockedByAnother(file *os.File) bool {
	found := unix.Flock_t{Type: unix.F_WRLCK, Start: lockedByte, Len: 1}
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &found) == nil && found.Type != unix.F_UNLCK && found.Start == lockedByte
}

// NewDraft makes a locked file that can be renamed to a path.
func NewDraft(path string) (*os.File, error) {
	folder, _ := filepath.Split(path)
	file, err := os.OpenFile(folder+".baton-"+rand.Text()+".part", os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, errors.Unwrap(err) // the draft's name would only confuse
	}
	Lock(file)
	return file, nil
}

// CheckFolder refuses a path whose folder cannot be written, which is better found before any work.
func CheckFolder(path string) error {
	draft, err := NewDraft(path)
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// IsBeingWritten reports whether a run writes the file at a path.
func IsBeingWritten(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	return LockedByAnother(file)
}

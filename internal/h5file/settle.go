package h5file

import "golang.org/x/sys/unix"

// Settle waits until the file system has accepted the snapshot, as closing the file would. One on a network
// then sends what it has held back, and only then says that it is full. A local one has nothing to do.
func (s *Snapshot) Settle() error {
	twin, err := unix.FcntlInt(s.writer.file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Close(twin)
}

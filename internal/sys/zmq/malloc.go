package zmq

import "github.com/pixelbaton/baton/internal/sys/library"

// KeepFreedMemory tells glibc's malloc to keep what it frees. libzmq allocates each message
// afresh, and otherwise spends as long on a frame's page faults as on receiving it.
// It changes the whole process, so a command may call it and a library may not.
func KeepFreedMemory() error {
	const trimThreshold, topPad, mmapThreshold = -1, -2, -3 // from malloc.h
	libc, err := library.Open("C", "libc6", "libc.so.6")
	if err != nil {
		return err
	}
	var mallopt func(parameter, value int32) int32
	if err := libc.Bind(map[string]any{"mallopt": &mallopt}); err != nil {
		return err
	}
	mallopt(mmapThreshold, 32<<20) // the most that it accepts
	mallopt(trimThreshold, 256<<20)
	mallopt(topPad, 64<<20) // the size of a thread's heap, so that an empty one is kept too
	return nil
}

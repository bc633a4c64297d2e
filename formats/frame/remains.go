package frame

// Remains are the error of a frame that could not be read, with what came for it, so that a sink can keep that.
type Remains struct {
	Err error

	// Bytes are the frame as it was stored or sent. Chunk says that they were meant to be bitshuffle-LZ4.
	Bytes []byte
	Chunk bool

	// File stands for the bytes of a frame from an image file.
	File string
}

func (r *Remains) Error() string { return r.Err.Error() }
func (r *Remains) Unwrap() error { return r.Err }

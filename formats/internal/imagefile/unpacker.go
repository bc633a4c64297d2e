package imagefile

import (
	"io"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// maxFileBytes bounds a file that is compressed as a whole, once it is unpacked.
const maxFileBytes = 1<<30 + 1<<20

// An unpacker gives random access to a stream, of which it reads only as much as is asked for.
// Once the stream has ended, it is safe for concurrent use.
type unpacker struct {
	stream io.Reader
	data   *[]byte
	err    error
}

func (u *unpacker) fill(end int64) {
	for int64(len(*u.data)) < end && u.err == nil {
		have := len(*u.data)
		if have == cap(*u.data) {
			larger := input.Borrow(max(2*have, 1<<16))
			*larger = append((*larger)[:0], *u.data...)
			input.Recycle(u.data)
			u.data = larger
		}
		var n int
		n, u.err = u.stream.Read((*u.data)[have:min(int64(cap(*u.data)), end)])
		if *u.data = (*u.data)[:have+n]; have+n >= maxFileBytes {
			u.err = input.Limitation("it unpacks to more than the limit of %d bytes", maxFileBytes)
		}
	}
}

func (u *unpacker) ReadAt(dst []byte, offset int64) (n int, err error) {
	if offset < 0 || offset > maxFileBytes {
		return 0, io.EOF
	}
	if u.fill(offset + int64(len(dst))); offset < int64(len(*u.data)) {
		n = copy(dst, (*u.data)[offset:])
	}
	if n < len(dst) {
		return n, u.err
	}
	return n, nil
}

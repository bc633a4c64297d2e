package input

import (
	"errors"
	"fmt"
	"io"
)

// ErrCutShort says that a file ends before its content does.
var ErrCutShort = errors.New("the file is cut short")

type limitation struct{ error }

// Limitation says why a file that may be sound is not read. To [Fault], any other error means damage.
func Limitation(format string, args ...any) error { return limitation{fmt.Errorf(format, args...)} }

// Fault returns a parser's error, if any, as [Unsupported] or [Damaged].
func Fault(name string, err error) error {
	if _, sound := errors.AsType[limitation](err); sound {
		return Unsupported(name, err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrCutShort
	}
	if err == nil {
		return nil
	}
	return Damaged(name, err)
}

// ReadAt fills dst, or says why not.
func ReadAt(content io.ReaderAt, dst []byte, offset int64) error {
	if n, err := content.ReadAt(dst, offset); n < len(dst) {
		return err
	}
	return nil
}

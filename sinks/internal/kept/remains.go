package kept

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/pixelbaton/baton/formats/frame"
)

// A remainsKeeper gives what came for a frame that has no row a file of its own.
type remainsKeeper struct {
	stem string

	// copied is the last input file that was kept whole, and copy its name here.
	copied, copy string
}

var imageExtension = regexp.MustCompile(`(\.[a-zA-Z]+)?(\.gz|\.bz2)?$`)

// keep returns the file's name, or "" if nothing came.
func (k *remainsKeeper) keep(f *Frame) (name string, err error) {
	remains := cmp.Or(f.Remains, &frame.Remains{})
	content, extension := io.Reader(bytes.NewReader(remains.Bytes)), ""
	switch {
	case len(remains.Bytes) > 0:
	case remains.File != "" && remains.File == k.copied:
		return k.copy, nil
	default:
		input, err := os.Open(remains.File)
		if err != nil {
			f.Why = ""
			return "", nil // there is nothing to keep
		}
		defer func() { _ = input.Close() }() // it was only read
		content, extension = input, imageExtension.FindString(remains.File)
	}
	start, extension := fmt.Sprintf("%s_damaged_%06d", k.stem, f.Number), cmp.Or(extension, ".bin")
	path := start + extension
	for n := 2; exists(path); n++ { // another series or run had a frame of that number
		path = fmt.Sprint(start, ".", n, extension)
	}
	if f.Bytes, err = writeFile(path, os.O_EXCL, content); err != nil {
		return "", err
	}
	k.copied, k.copy = remains.File, filepath.Base(path)
	return k.copy, nil
}

// writeFile makes a file or adds to it, as the flag says, and leaves it as it was if that fails.
func writeFile(path string, flag int, content io.Reader) (written int64, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return 0, cannotWrite(path, err)
	}
	before, _ := file.Seek(0, io.SeekEnd)
	if written, err = io.Copy(file, content); err == nil && flag == os.O_EXCL {
		err = file.Sync()
	}
	if err != nil && before == 0 {
		err = errors.Join(err, os.Remove(path))
	} else if err != nil {
		err = errors.Join(err, file.Truncate(before))
	}
	return written, cannotWrite(path, cmp.Or(err, file.Close()))
}

// Package filetest lets tests write fixtures with h5py and NumPy, and read sources to the end.
package filetest

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

//go:embed prelude.py
var prelude string

func command(t testing.TB, folder, script string) *exec.Cmd {
	t.Helper()
	python, err := exec.LookPath(cmp.Or(os.Getenv("BATON_PYTHON"), "/usr/bin/python3"))
	if err != nil {
		t.Skip("needs Python with h5py: install python3-h5py, or set BATON_PYTHON")
	}
	cmd := exec.CommandContext(t.Context(), python, "-c", prelude+script)
	// Plug-ins would rewrite the filter values that fixtures give.
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "HDF5_PLUGIN_PRELOAD=::", "OPENBLAS_NUM_THREADS=1")
	return cmd
}

// Python runs a script in a folder, after prelude.py, and returns what it prints.
func Python(t testing.TB, folder, script string) string {
	t.Helper()
	out, err := command(t, folder, script).CombinedOutput()
	if _, module, found := strings.Cut(string(out), "ModuleNotFoundError: "); found {
		t.Skip("Python: ", module)
	}
	if err != nil {
		t.Fatalf("Python: %v\n%s", err, out)
	}
	return string(out)
}

// Fixtures runs a script in a new folder, and makes that the current one.
func Fixtures(t *testing.T, script string) {
	t.Helper()
	t.Chdir(t.TempDir())
	Python(t, ".", script)
}

// Writer starts a script in the current folder and waits for its first call of pause(). Each call
// of step lets it run to the next, or to its end.
func Writer(t *testing.T, script string) (step func()) {
	t.Helper()
	Python(t, ".", "")
	cmd := command(t, ".", script)
	cmd.Stderr = t.Output()
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has ended it
	lines := bufio.NewScanner(out)
	lines.Scan()
	return func() {
		_, _ = io.WriteString(in, "\n") // a script that failed has shown why
		lines.Scan()
	}
}

// Corpus returns the path of a real detector file, or skips the test.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	return corpus.Path(t, "detector", name)
}

// start is the folder of the package under test, before any test leaves it.
var start, _ = os.Getwd()

// Image returns the path of a recorded CBF or TIFF file, for the tests of a package directly under formats.
func Image(name string) string {
	return filepath.Join(start, "../internal/imagefile/testdata", name)
}

// A Frame is what a source gave.
type Frame struct {
	Number int
	Err    error
	Pixels []byte
	Image  messages.Image
	Series *frame.Series

	// Chunk is set if the frame reached the buffer compressed.
	Chunk bool
}

// Drain reads a source to its end, in batches of about so many pixels.
func Drain(t testing.TB, source formats.Source, pixels int) (frames []Frame) {
	t.Helper()
	for {
		batch, err := source.Next(t.Context(), pixels)
		if errors.Is(err, io.EOF) {
			return frames
		}
		if err != nil {
			t.Fatal(err)
		}
		frames = append(frames, Unpack(batch)...)
	}
}

// Unpack fills a batch, in a buffer with no room to spare, and decodes its frames.
func Unpack(batch *messages.Batch) (frames []Frame) {
	if batch.Done != nil {
		defer batch.Done()
	}
	meta := batch.Image.Meta.(*frame.Meta)
	var buffer []byte
	var errs []error
	if batch.Err == nil {
		buffer = bytes.Repeat([]byte{0xA5}, int(batch.Image.Packed))[:batch.Image.Packed:batch.Image.Packed]
		errs = batch.Fill(buffer)
	}
	for i := range batch.Image.Frames {
		f := Frame{Number: batch.First + i, Err: batch.Err, Image: batch.Image, Series: meta.Series}
		if errs != nil {
			f.Err = errs[i]
		}
		if f.Err == nil {
			f.decode(buffer, &meta.Index, i)
		}
		frames = append(frames, f)
	}
	return frames
}

func (f *Frame) decode(buffer []byte, index *preprocess.Index, i int) {
	const headerBytes = 12
	f.Pixels = make([]byte, index.Pixels*index.PixelBytes)
	switch place := index.Frames()[i]; place.Encoding {
	case preprocess.Plain:
		copy(f.Pixels, buffer[place.Offset:][:len(f.Pixels)])
	case preprocess.ByteOffsets:
		index.Unpack(f.Pixels, i, buffer)
	case preprocess.BitshuffleLZ4:
		chunk := buffer[index.Words[place.Starts]-headerBytes : int(place.Offset)+index.Pixels%8*index.PixelBytes]
		if f.Chunk = true; bitshuffle.Decode(f.Pixels, chunk, index.PixelBytes, bitshuffle.LZ4, 0) != nil {
			f.Err = messages.ErrDamaged
		}
	default:
		f.Err = errors.New("absent, with no error")
	}
}

// Statuses spells frames with a letter each: o for ok, m for missing, d for damaged, u for unsupported,
// and ? otherwise.
func Statuses(frames []Frame) string {
	var letters strings.Builder
	for _, f := range frames {
		switch missing, damaged := errors.Is(f.Err, messages.ErrMissing), errors.Is(f.Err, messages.ErrDamaged); {
		case f.Err == nil:
			letters.WriteByte('o')
		case missing && !damaged:
			letters.WriteByte('m')
		case damaged && !missing:
			letters.WriteByte('d')
		case !damaged && errors.Is(f.Err, errors.ErrUnsupported):
			letters.WriteByte('u')
		default:
			letters.WriteByte('?')
		}
	}
	return letters.String()
}

// Compare checks that frames are numbered on from first, and that each one that was read equals the
// frame of its number in the file that the script's expect() wrote.
func Compare(t testing.TB, frames []Frame, first int, name string) {
	t.Helper()
	want, err := os.ReadFile(name + ".raw")
	if err != nil {
		t.Fatal(err)
	}
	for i, f := range frames {
		if f.Number != first+i {
			t.Fatalf("result %d is frame %d, want %d", i, f.Number, first+i)
		}
		if at := min(f.Number*len(f.Pixels), len(want)); f.Err == nil && !bytes.HasPrefix(want[at:], f.Pixels) {
			t.Fatalf("frame %d differs from NumPy's", f.Number)
		}
	}
}

// Mentions fails unless there is an error with each of the words.
func Mentions(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got the error %q, want one with %q", err, word)
		}
	}
}

// MaskBytes returns a byte for each pixel, 1 where it is masked.
func MaskBytes(mask *frame.Mask) []byte {
	width, height := mask.Size()
	pixels := make([]byte, width*height)
	for i := range pixels {
		pixels[i] = mask.Table().Bytes()[i/8] >> (i % 8) & 1
	}
	return pixels
}

package mask

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func TestAWrittenMaskIsWhatNumPyWouldSave(t *testing.T) {
	values := make([]bool, 37*41)
	for i := range values {
		values[i] = i%7 == 4
	}
	want, path := frame.NewMask(41, 37, values), filepath.Join(t.TempDir(), "mask.npy")
	var file bytes.Buffer
	if err := errors.Join(Write(&file, want), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path); err != nil || !got.Equal(want) {
		t.Errorf("Read gives another mask, or %v", err)
	}
	got := filetest.Python(t, filepath.Dir(path), `
np.save("own", (np.arange(37 * 41) % 7 == 4).astype("u1").reshape(37, 41))
print(open("own.npy", "rb").read() == open("mask.npy", "rb").read())
`)
	if strings.TrimSpace(got) != "True" {
		t.Errorf("numpy saves other bytes: %s", got)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	_, closed := io.Pipe()
	if err := errors.Join(closed.Close(), Write(closed, frame.NewMask(2, 1, []int{0, 1}))); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

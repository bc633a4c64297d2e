package chunkindex

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// The tests of package nxmx compare what is read from these files with h5py.
func FuzzDataset(f *testing.F) {
	archive, _ := filepath.Abs("../../nxmx/testdata/hdf5_2.tar.gz")
	folder := f.TempDir()
	filetest.Python(f, folder, fmt.Sprintf("import tarfile; tarfile.open(%q).extractall()", archive))
	names, _ := filepath.Glob(folder + "/*.h5")
	for _, name := range names {
		file, err := hdf5.Open(name, hdf5.ReadMode{})
		if err != nil {
			f.Fatal(err)
		}
		header, _ := file.Header("/entry/data/data")
		_ = file.Close()
		content, _ := os.ReadFile(name)
		f.Add(content, header)
	}
	f.Fuzz(func(t *testing.T, content []byte, header uint64) {
		super, err := ReadSuperblock(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return
		}
		d, err := ReadDataset(checksumForger{bytes.NewReader(content)}, super, header)
		if err == nil && (len(d.Dims) != len(d.MaxDims) || len(d.Dims) > hdf5.MaxRank || len(d.Mappings) > len(content)) {
			t.Errorf("got %+v", d)
		}
	})
}

// A checksumForger spares the short reads, which are of blocks that have no checksum.
type checksumForger struct{ *bytes.Reader }

func (f checksumForger) ReadAt(dst []byte, offset int64) (int, error) {
	if len(dst) <= 40 {
		return f.Reader.ReadAt(dst, offset)
	}
	return forger{f.Reader}.ReadAt(dst, offset)
}

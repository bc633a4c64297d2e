package nxmx_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func TestFilesOfHDF5Release2(t *testing.T) {
	archive, _ := filepath.Abs("testdata/hdf5_2.tar.gz")
	filetest.Fixtures(t, fmt.Sprintf("import tarfile; tarfile.open(%q).extractall()", archive))
	for _, name := range []string{"default", "single", "fixed", "extensible", "btree", "lzf", "unlimited"} {
		read(t, name+".h5", "oooo")
	}
	read(t, "virtual_v112.h5", "oooooo")
	read(t, "virtual_latest.h5", "oooooo")
	if want, _ := os.ReadFile("mask.raw"); !bytes.Equal(filetest.MaskBytes(read(t, "masked.h5", "oooo")[0].Series.Mask), want) {
		t.Error("the mask differs from NumPy's")
	}

	// The rest is left to the library, which must be new enough.
	version, _ := hdf5.Version()
	if version >= "2" {
		read(t, "scale_offset.h5", "oooo")
	} else {
		filetest.Mentions(t, read(t, "scale_offset.h5", "uuuu")[0].Err, version, "libhdf5 2.0", "BATON_HDF5_LIBRARY")
	}
	masked := open(t, "masked.h5", nxmx.Options{})
	if distance := masked.Channels()[0].Geometry.Distance; distance == 0 {
		filetest.Mentions(t, errors.New(strings.Join(masked.Warnings(), "")), "distance", "libhdf5 2.0")
	} else if distance != 0.2 {
		t.Errorf("200 mm became %v m", distance)
	}
}

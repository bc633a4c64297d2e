package kept

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

var hdf5Name = regexp.MustCompile(`(?i)\.(h5|hdf5|nxs)$`)

// earlierOf lists what an earlier run has left under a stem, the master first.
func (n *names) earlierOf(stem string) (files []string) {
	own := regexp.MustCompile(`^(_unsummed)?(_part\d+)?(` + regexp.QuoteMeta(n.suffix) + `|\.geom|\.lst|_data_([a-z2-7]{8}_)?\d{6,}\.h5|_damaged_\d{6,}\.[\w.]+)$`)
	for path := range n.earlier {
		if rest, ok := strings.CutPrefix(path, stem); ok && own.MatchString(rest) {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	if master := slices.Index(files, stem+n.suffix); master > 0 {
		files[0], files[master] = files[master], files[0]
	}
	return files
}

func checkReplaceable(files []string, inputs outfile.Inputs) error {
	anyHDF5 := slices.ContainsFunc(files, hdf5Name.MatchString)
	for _, path := range files {
		if err := inputs.Check(path); err != nil {
			return err
		}
		if outfile.IsBeingWritten(path) {
			return fmt.Errorf("cannot write %s: another run is writing it", path)
		}
		// The other files are known by a master or data file beside them.
		if (hdf5Name.MatchString(path) || !anyHDF5) && !wasKept(path) {
			return fmt.Errorf("%s exists and holds no frames that Baton kept, so it is never replaced", path)
		}
	}
	return nil
}

// wasKept tells the files of an earlier run from a detector's, which have the same names. One that a kill
// has left empty holds nothing to lose.
func wasKept(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return err == nil && info.Mode().IsRegular()
	}
	file, err := hdf5.Open(path, hdf5.ReadMode{})
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	version, _ := file.Attribute("/", h5file.KeptAttribute)
	checksums, _ := file.Attribute(framesPath, h5file.ChecksumsAttribute)
	return version.Numbers != nil || checksums.Texts != nil
}

// removeEarlier leaves what it must not or cannot remove, and the frames then get another name.
func (n *names) removeEarlier(stem string) {
	files := n.earlierOf(stem)
	replaceable := checkReplaceable(files, outfile.NewInputs(n.options.Inputs)) == nil
	for _, path := range files {
		if delete(n.earlier, path); replaceable {
			_ = os.Remove(path)
		}
	}
}

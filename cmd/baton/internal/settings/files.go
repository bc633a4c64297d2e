package settings

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/dials"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// maxGeometryBytes is several times the size of a .expt of the most panels.
const maxGeometryBytes = 8 << 20

var errNoRoot = errors.New("this run has no folder to read files from")

// ReadGeometry reads a .poni, a .expt or .json, or else a .geom. For that it takes a lookup, which may be nil,
// and returns the keys that are not applied.
func ReadGeometry(path string, lookup crystfel.Lookup) (g detector.Geometry, unused []string, err error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".poni":
		g.Poni, err = poni.ReadFile(path)
	case ".expt", ".json":
		g.Setup, err = dials.ReadExperiment(path)
	default:
		var file crystfel.Geometry
		file, err = crystfel.ReadGeometry(path, lookup)
		g.Setup, unused = file.Setup, file.Unused
	}
	return g, unused, err
}

func readGeometryUnder(root, name string) (g detector.Geometry, err error) {
	if root == "" {
		return g, errNoRoot
	}
	path := filepath.Clean(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	// One error serves for all, or it would tell what lies outside.
	absent := fmt.Errorf("the geometry is %w: %s is not a file under %s", messages.ErrMissing, name, root)
	if formats.Confine(path, root) != nil {
		return g, absent
	}
	switch info, err := os.Stat(path); {
	case err != nil || !info.Mode().IsRegular():
		return g, absent
	case info.Size() > maxGeometryBytes || isGzipped(path):
		return g, fmt.Errorf("%s must be plain text of at most %d MiB", name, maxGeometryBytes>>20)
	}
	g, _, err = ReadGeometry(path, nil)
	return g, err
}

// isGzipped leaves a file that cannot be read for its reader to report.
func isGzipped(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	var magic [2]byte
	_, _ = file.ReadAt(magic[:], 0)
	return string(magic[:]) == "\x1f\x8b"
}

// digestOf identifies plain values. Maps are printed in the order of their keys.
func digestOf(content any) string {
	key := messages.KeyOf(fmt.Append(nil, content))
	return hex.EncodeToString(key[:8])
}

// repeatsDigest reports whether a patch speaks of the files as they were when they were read.
func repeatsDigest(patch, shown table) bool {
	digest, given := patch["digest"]
	return given && same(digest, shown["digest"])
}

func hintAtDigest(err error, inUse bool) error {
	if inUse {
		return fmt.Errorf("%w; to keep the one in use, repeat the digest that the settings have", err)
	}
	return err
}

func textOrNil(text string) any {
	if text == "" {
		return nil
	}
	return text
}

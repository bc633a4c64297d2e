package lensfun

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/internal/sys/library"
)

// A database lists what Lensfun has read. Lensfun's own copy stays until the program ends.
type database struct {
	library *binding
	takes   map[string][]string // by a camera's mount, the other mounts whose lenses fit it
	cameras []*camera
	lenses  []*lens
}

// A lens is one entry of the database. A real lens has one for each size of sensor that it was calibrated on.
type lens struct {
	*cLens
	title  string
	mounts []string
	names  func() []name // parsed on demand, since a camera with a fixed lens needs none
}

// load reads the system's database, with the updates and the user's own files that Lensfun looks for.
var load = sync.OnceValues(func() (*database, error) {
	b, err := bind()
	if err != nil {
		return nil, err
	}
	defer b.silence()()
	handle := b.newDatabase()
	b.loadDatabase(handle) // its result is in what it has read
	db := &database{library: b, takes: map[string][]string{}}
	for _, m := range list(b.mounts(handle)) {
		db.takes[unix.BytePtrToString(m.name)] = texts(m.takes)
	}
	for _, c := range list(b.cameras(handle)) {
		db.cameras = append(db.cameras, newCamera(c))
	}
	for _, l := range list(b.lenses(handle)) {
		db.lenses = append(db.lenses, newLens(l))
	}
	if len(db.lenses) == 0 {
		return nil, fmt.Errorf("the database of Lensfun %w: install the Debian package liblensfun-data-v1", library.ErrMissing)
	}
	return db, nil
})

func newLens(c *cLens) *lens {
	spelt := spellings(c.model)
	return &lens{
		cLens: c, title: strings.TrimSpace(spelt[0]), mounts: texts(c.mounts),
		names: sync.OnceValue(func() []name {
			var names []name
			for _, text := range spelt {
				if !strings.HasPrefix(strings.ToLower(text), "fixed lens") {
					names = append(names, parseName(text).by(unix.BytePtrToString(c.maker)))
				}
			}
			return names
		}),
	}
}

// calibrated returns the shortest and longest focal length that any of the calibrations was made at, or zeros.
func calibrated(kinds ...**cCalibration) span {
	var focals []float64
	for _, kind := range kinds {
		for _, c := range list(kind) {
			focals = append(focals, float64(c.focal))
		}
	}
	if focals == nil {
		return span{}
	}
	return span{slices.Min(focals), slices.Max(focals)}
}

// fullness counts the corrections that an entry is calibrated for.
func (l *lens) fullness() int {
	return len(filter([]**cCalibration{l.distortion, l.colour, l.vignetting}, func(kind **cCalibration) bool { return list(kind) != nil }))
}

// fisheye reports whether the lens has a projection that is radial and not rectilinear.
func (l *lens) fisheye() bool {
	return l.projection > rectilinear && l.projection != panoramic && l.projection != equirectangular
}

// fits reports whether a lens goes on a camera, by itself or with a plain adapter.
func (db *database) fits(l *lens, c *camera) bool {
	return slices.ContainsFunc(l.mounts, func(mount string) bool {
		return mount == c.mount || slices.Contains(db.takes[c.mount], mount)
	})
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

package lensfun

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"
)

// A camera is one entry of the database. Some models have one for each shape of picture.
type camera struct {
	maker, model, variant, mount string
	crop                         float64
	keys                         []string
}

func newCamera(from *cCamera) *camera {
	text := unix.BytePtrToString
	c := &camera{maker: text(from.maker), model: text(from.model), variant: text(from.variant), mount: text(from.mount), crop: float64(from.crop)}
	models := []string{c.model}
	if strings.Contains(c.model, ",") { // "E-20,E-20N,E-20P"
		models = append(models, strings.Split(c.model, ",")...)
	}
	if _, code, ok := strings.Cut(c.model, " FC"); ok && c.maker == "DJI" { // files have no "Mavic Pro" before "FC220"
		models = append(models, "FC"+code)
	}
	for _, model := range models {
		c.keys = append(c.keys, cameraKey(c.maker, model))
	}
	return c
}

// sameMaker joins the names that one line of cameras was sold under, by their first words.
var sameMaker = map[string]string{
	"om": "olympus", "asahi": "pentax", "ricoh": "pentax", "konica": "minolta", "eastman": "kodak", "seiko": "epson", "rolleiflex": "rollei",
}

// cameraKey is the same for a camera's EXIF, which the database holds, and for LibRaw's shortening of it.
func cameraKey(maker, model string) string {
	maker, _, _ = strings.Cut(strings.TrimSpace(strings.ToLower(maker)), " ")
	brand := func(word string) string {
		if same, ok := sameMaker[word]; ok {
			return same
		}
		return word
	}
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(model), "finepix", ""))
	words = slices.DeleteFunc(words, func(word string) bool {
		// An "EOS 300D DIGITAL" is an EOS 300D, but Ricoh's "GR Digital" is no GR.
		return brand(word) == brand(maker) || word == "camera" || word == "zoom" || word == "science" || word == "digital" && maker != "ricoh"
	})
	return brand(maker) + " " + squeeze(strings.Join(words, ""))
}

// camera returns the camera of a shot, or nil.
func (db *database) camera(shot Shot) *camera {
	key := cameraKey(shot.Make, shot.Model)
	// For an iPhone, LibRaw gives the DNG's own name of the model, but the lens's name begins with the usual one.
	if model, _, ok := strings.Cut(shot.Lens, " back "); ok && shot.Make == "Apple" {
		key = cameraKey(shot.Make, model)
	}
	shape := float64(max(shot.Width, shot.Height)) / float64(min(shot.Width, shot.Height))
	var found *camera
	for _, c := range db.cameras {
		switch {
		case !slices.Contains(c.keys, key):
		case found != nil && found.mount != c.mount:
			return nil // several of Sony's are all "Cybershot"
		case found == nil || c.misfit(shape) <= found.misfit(shape): // a user's own entries come last
			found = c
		}
	}
	return found
}

// misfit ranks the variants of a model: the one for the picture's shape, the plain one, and then the rest.
func (c *camera) misfit(shape float64) float64 {
	const sameShape = 0.05
	var long, short float64
	if c.variant == "" {
		return sameShape
	}
	if _, err := fmt.Sscanf(c.variant, "%g:%g", &long, &short); err != nil {
		return math.Inf(1)
	}
	return math.Abs(math.Log(long / short / shape))
}

// fixedLens reports whether a camera's lens cannot be changed. The database gives such a camera a
// mount of its own, which by its rule begins with a small letter, but for a few such as "LeicaQ2".
func (db *database) fixedLens(c *camera) bool {
	_, described := db.takes[c.mount]
	return strings.IndexFunc(c.mount, unicode.IsLower) == 0 || !described && !strings.Contains(c.mount, " ")
}

// accessory matches the name of a fixed lens with something on it, or at a short distance.
var accessory = regexp.MustCompile(`, | \+ |wide angle lens`)

// builtIn returns the entries of a camera's fixed lens, without those for converters and close-ups.
func (db *database) builtIn(c *camera) []*lens {
	own := filter(db.lenses, func(l *lens) bool { return slices.Contains(l.mounts, c.mount) })
	// Such a camera's only raws are those of the CHDK firmware, which show more than its JPEGs.
	if raw := filter(own, func(l *lens) bool { return strings.Contains(l.title, "CHDK") }); len(raw) > 0 {
		return raw
	}
	return filter(own, func(l *lens) bool { return !accessory.MatchString(l.title) })
}

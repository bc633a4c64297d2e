package detector

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/kernels/regions"
)

// A Region is a part of the detector: the pixels whose centres lie in a shape. Make one with [Box],
// [Circle] or [Ring], or from text:
//
//	[NAME=]box:X0,Y0,X1,Y1
//	[NAME=]circle:X,Y,RADIUS
//	[NAME=]ring:D1,D2
type Region struct {
	// Name labels the region's sums. It defaults to the region's text.
	Name string

	// Shape is "box", "circle" or "ring", and Values holds its numbers in the order of the text.
	Shape  string
	Values [4]float64
}

// Box returns the columns from x0 up to but not including x1, in the rows from y0 up to y1.
func Box(x0, y0, x1, y1 int) Region {
	return Region{Shape: "box", Values: [4]float64{float64(x0), float64(y0), float64(x1), float64(y1)}}
}

// Circle returns the pixels within a radius of a position. The first pixel's centre is (0.5, 0.5).
func Circle(x, y, radius float64) Region {
	return Region{Shape: "circle", Values: [4]float64{x, y, radius}}
}

// Ring returns the pixels between two resolutions, in ångström and in either order.
func Ring(d1, d2 float64) Region {
	return Region{Shape: "ring", Values: [4]float64{d1, d2}}
}

var errRegionForm = errors.New("want box:X0,Y0,X1,Y1 or circle:X,Y,RADIUS or ring:D1,D2, with an optional NAME= before it")

// form returns the kind of the region's shape and how many numbers it takes, which is 0 for no shape.
func (r Region) form() (kind regions.Kind, numbers int) {
	switch r.Shape {
	case "box":
		return regions.Box, 4
	case "circle":
		return regions.Circle, 3
	case "ring":
		return regions.Ring, 2
	}
	return 0, 0
}

func (r Region) check() error {
	v := r.Values
	switch kind, numbers := r.form(); {
	case numbers == 0 || !finite(v[:]...):
		return errRegionForm
	case kind == regions.Box && (v[2] <= v[0] || v[3] <= v[1]):
		return errors.New("a box is given by two corners, with X0 < X1 and Y0 < Y1")
	case kind == regions.Circle && v[2] <= 0:
		return errors.New("a circle's radius must be above 0")
	case kind == regions.Ring && (min(v[0], v[1]) <= 0 || v[0] == v[1]):
		return errors.New("a ring lies between two different resolutions above 0, in ångström")
	}
	return nil
}

// Label returns the region's name or, if it has none, its text.
func (r Region) Label() string {
	if r.Name != "" {
		return r.Name
	}
	return r.String()
}

// String returns the text that [Region.UnmarshalText] reads.
func (r Region) String() string {
	_, count := r.form()
	numbers := make([]string, count)
	for i := range numbers {
		numbers[i] = strconv.FormatFloat(r.Values[i], 'g', -1, 64)
	}
	text := r.Shape + ":" + strings.Join(numbers, ",")
	if r.Name != "" {
		return r.Name + "=" + text
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler].
func (r Region) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Region) UnmarshalText(text []byte) error {
	region, err := parseRegion(string(text))
	if err != nil {
		return fmt.Errorf("region %q: %w", text, err)
	}
	*r = region
	return nil
}

func parseRegion(text string) (Region, error) {
	var region Region
	if at := strings.LastIndexByte(text, '='); at >= 0 {
		region.Name, text = strings.TrimSpace(text[:at]), text[at+1:]
	}
	shape, list, _ := strings.Cut(text, ":")
	region.Shape = strings.ToLower(strings.TrimSpace(shape))
	numbers := strings.Split(list, ",")
	if _, count := region.form(); count != len(numbers) {
		return region, errRegionForm
	}
	for i, number := range numbers {
		var err error
		if region.Values[i], err = strconv.ParseFloat(strings.TrimSpace(number), 64); err != nil {
			return region, fmt.Errorf("%q is not a number", number)
		}
	}
	return region, region.check()
}

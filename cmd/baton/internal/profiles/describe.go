package profiles

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxazint"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Treatment says how frames were measured, and made into profiles. It never changes.
type Treatment struct {
	Settings detector.Profile
	Names    frame.Names
	Mask     string

	// Place returns the geometry that was used, or nil.
	Place func() *geometry.Setup

	// These are made when a file first needs them.
	description nxazint.Description
	comments    []string
}

func (t *Treatment) describe() {
	if t.comments != nil {
		return
	}
	s, d := t.Settings, &t.description
	*d = nxazint.Description{
		Names: t.Names, SolidAngle: s.SolidAngle, Monitor: s.Corrections.Monitor != "",
		Polarisation: s.Polarisation || s.PolarisationFactor != 0, PolarisationFactor: s.PolarisationFactor,
	}
	add := func(name string, value any) {
		d.Parameters = append(d.Parameters, nxazint.Parameter{Name: name, Value: value})
	}
	if setup := t.Place(); setup != nil && len(setup.Panels) > 0 {
		g := frame.GeometryOf(setup)
		if d.Wavelength = cmp.Or(setup.Beam.Nominal, g.Wavelength); d.Wavelength != 0 {
			add("wavelength_angstrom", d.Wavelength)
		}
		add("panels", len(setup.Panels))
		add("distance_m", g.Distance)
		add("pixel_x_m", g.PixelX)
		add("pixel_y_m", g.PixelY)
		add("beam_x_pixel", g.BeamX)
		add("beam_y_pixel", g.BeamY)
		normal := setup.Central().Normal()
		add("tilt_degree", math.Atan2(math.Hypot(normal.X, normal.Y), math.Abs(normal.Z))*180/math.Pi)
	}
	add("mask", cmp.Or(strings.ReplaceAll(t.Mask, " ± ", " +/- "), "none")) // text files are ASCII
	// Of the overrides, only these say more. A Setup may have hundreds of panels.
	s.Geometry = detector.Geometry{Rot1: s.Geometry.Rot1, Rot2: s.Geometry.Rot2, Rot3: s.Geometry.Rot3, Poni: s.Geometry.Poni}
	listSettings(reflect.ValueOf(s), "", add)
	for _, parameter := range d.Parameters {
		if number, ok := parameter.Value.(float64); ok {
			parameter.Value = strconv.FormatFloat(number, 'g', 10, 64)
		}
		t.comments = append(t.comments, fmt.Sprintf("%s: %v", parameter.Name, parameter.Value))
	}
}

// listSettings gives those that are set or have a default, by their names in a pipeline file.
func listSettings(settings reflect.Value, prefix string, add func(name string, value any)) {
	for _, setting := range modules.SettingsOf(settings.Type()) {
		name, usual, value := setting.Name, setting.Default, settings.FieldByIndex(setting.Field.Index)
		if value.IsZero() && usual == "" {
			continue
		}
		number, notNumber := strconv.ParseFloat(usual, 64)
		switch file, isFile := value.Interface().(encoding.TextMarshaler); {
		case value.IsZero() && notNumber == nil:
			add(prefix+name, reflect.ValueOf(number).Convert(value.Type()).Interface())
		case value.IsZero():
			add(prefix+name, usual)
		case isFile:
			text, _ := file.MarshalText() // one that no file gave has no name
			add(prefix+name, string(text))
		case value.Kind() == reflect.Struct:
			listSettings(value, prefix+name+"_", add)
		default:
			add(prefix+name, value.Interface())
		}
	}
}

// maxRanges is how many runs of frames a file lists.
const maxRanges = 20

// A frameList has the numbers of the frames in a mean.
type frameList struct {
	ranges      [][2]int
	count, last int
}

func (l *frameList) add(first, frames int) {
	if n := len(l.ranges); n > 0 && l.ranges[n-1][1]+1 == first {
		l.ranges[n-1][1] += frames
	} else if n < maxRanges {
		l.ranges = append(l.ranges, [2]int{first, first + frames - 1})
	}
	l.count, l.last = l.count+frames, first+frames-1
}

func (l *frameList) String() string {
	var parts []string
	for _, r := range l.ranges {
		parts = append(parts, strings.Join(slices.Compact([]string{strconv.Itoa(r[0]), strconv.Itoa(r[1])}), "-"))
	}
	if l.ranges[len(l.ranges)-1][1] != l.last {
		parts = append(parts, fmt.Sprintf("and others up to %d", l.last))
	}
	return fmt.Sprintf("%d (%s)", l.count, strings.Join(parts, ", "))
}

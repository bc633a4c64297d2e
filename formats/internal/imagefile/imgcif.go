package imagefile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// readImgCIF takes what a full imgCIF header says, which overrules a PILATUS header beside it.
func (image *Image) readImgCIF(c cif) {
	intensities := c.first("_array_intensities")
	image.setLimit("_array_intensities.overload", intensities.figure("overload"))
	image.Series.StrictLimit = image.Series.Limit > 0 && float64(image.Series.Limit) == number(intensities.figure("overload"))
	image.dummy.value = intensities.number("undefined_value")
	image.setFloatDummy(input.ExactDummy(intensities.figure("undefined_value")))
	if least, ok := input.ParseNumber(intensities.figure("underload")); ok && math.Abs(least) < 1<<32 {
		image.Series.Underload = int64(math.Ceil(least))
		image.Series.MaskNegative = image.Series.MaskNegative || least >= 0
	}

	wavelength := c.where("_diffrn_radiation_wavelength", "id", c.first("_diffrn_radiation").text("wavelength_id"))
	g := &image.Series.Geometry
	g.Wavelength = cmp.Or(math.Abs(cmp.Or(wavelength.number("wavelength"), wavelength.number("value"))), g.Wavelength)

	frameRow := c.where("_diffrn_scan_frame", "frame_id", c.first("_diffrn_data_frame").text("id"))
	image.Shot.Start = cmp.Or(parseTime(frameRow.text("date")), image.Shot.Start)
	image.Shot.Exposure = cmp.Or(seconds(frameRow.figure("integration_time")), image.Shot.Exposure)

	if c["_axis.id"] == nil {
		return
	}
	x := readAxes(c, frameRow)
	image.readGoniometer(x)
	if c["_array_structure_list_axis.axis_id"] == nil {
		return
	}
	if err := image.placePanels(c, x); err != nil {
		image.unplace("the imgCIF axes do not place the detector: " + err.Error())
	}
}

// readGoniometer takes the longest chain of the goniometer's axes, whose first holds the sample.
func (h *Header) readGoniometer(x axes) {
	var longest []*axis
	for _, a := range x.all {
		if a.equipment == "goniometer" {
			if chain, _ := x.chain(a); len(chain) > len(longest) { // a broken one is unknown
				longest = chain
			}
		}
	}
	// Where nothing turns, the stills are taken at angles of the axis on the floor.
	var scanned *axis
	for _, a := range longest {
		if a.rotates() && (scanned == nil || scanned.turn == 0 || a.turn != 0) {
			scanned = a
		}
	}
	if scanned == nil {
		return
	}
	setup := h.setup()
	setup.Goniometer, h.Shot.Motors = nil, nil
	h.Shot.Angle, h.Shot.Turn, h.Shot.HasAngle = scanned.setting, scanned.turn, true
	for _, a := range longest {
		switch name := strings.Clone(a.name); {
		case a == scanned:
			setup.Goniometer = append(setup.Goniometer, geometry.Axis{Name: name, Direction: a.direction, Scanned: true})
		case a.rotates():
			setup.Goniometer = append(setup.Goniometer, geometry.Axis{Name: name, Direction: a.direction, Angle: a.setting})
		case a.kind == "translation":
			h.Shot.Motors = append(h.Shot.Motors, frame.Motor{Name: name, Unit: "mm", Position: a.setting})
		}
	}
}

// A side is one dimension of a panel: a range of the array, and the axis along which its pixels step.
type side struct {
	first, size int
	axis        *axis
	start, step float64
}

// placePanels makes a panel of each section of the array, or else of the whole.
func (h *Header) placePanels(c cif, x axes) error {
	layout, array := readArrayLayout(c, x), c.first("_array_data").name("array_id")
	var names []string
	sections := map[string]*[2]side{}
	for _, r := range c.rows("_array_structure_list", "axis_set_id") {
		precedence := cmp.Or(r.number("precedence"), r.number("index"))
		if own := r.name("array_id"); array != "" && own != "" && own != array || precedence > 2 && r.number("dimension") <= 1 {
			continue
		}
		if precedence != 1 && precedence != 2 {
			return errors.New("the array has other than two dimensions")
		}
		name := cmp.Or(r.name("array_section_id"), r.name("array_section"))
		if sections[name] == nil {
			sections[name], names = &[2]side{}, append(names, name)
		}
		s := &sections[name][int(precedence)-1]
		if s.axis != nil {
			return errors.New("they describe several arrays, and the file holds one")
		}
		var err error
		if *s, err = layout.side(r, name); err != nil {
			return err
		}
	}
	if len(names) > 1 && sections[""] != nil { // the whole array, beside its sections
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	}
	setup := h.setup()
	for _, name := range names[:min(len(names), geometry.MaxPanels+1)] {
		panel, err := x.panel(sections[name][0], sections[name][1])
		if err != nil {
			return err
		}
		if name == "" && (panel.Width != h.Width || panel.Height != h.Height) {
			return fmt.Errorf("they describe %d rows of %d pixels, and the image has %d of %d", panel.Height, panel.Width, h.Height, h.Width)
		}
		setup.Panels = append(setup.Panels, panel)
	}
	if err := setup.Check(h.Width, h.Height); err != nil {
		return err
	}
	setup.Beam.Wavelength, h.Series.Unplaced = h.Series.Geometry.Wavelength, ""
	h.Series.Place(setup)
	return nil
}

// An arrayLayout finds the rows that belong to a dimension of the array.
type arrayLayout struct {
	axes   axes
	sets   map[string][]row
	ranges map[[2]string]row // by section and index
}

func readArrayLayout(c cif, x axes) arrayLayout {
	l := arrayLayout{axes: x, sets: map[string][]row{}, ranges: map[[2]string]row{}}
	for _, r := range c.rows("_array_structure_list_axis", "axis_id") {
		set := cmp.Or(r.name("axis_set_id"), r.name("axis_id"))
		l.sets[set] = append(l.sets[set], r)
	}
	for _, r := range c.rows("_array_structure_list_section", "id") {
		l.ranges[[2]string{r.name("id"), r.text("index")}] = r
	}
	return l
}

// side reads a row of ARRAY_STRUCTURE_LIST. Its direction does not matter: the displacement is that of
// the first pixel stored, and the increment has a sign.
func (l arrayLayout) side(r row, section string) (side, error) {
	count := func(r row, column string) int { return int(max(min(r.number(column), frame.MaxPixels+1), 0)) }
	set := l.sets[r.name("axis_set_id")]
	if len(set) != 1 {
		return side{}, fmt.Errorf("the pixels of %.40s lie along %d axes, not one", r.text("axis_set_id"), len(set))
	}
	s := side{size: count(r, "dimension"), axis: l.axes.named[set[0].name("axis_id")]}
	if s.axis == nil {
		return side{}, fmt.Errorf("the axis %.40s is not listed", set[0].text("axis_id"))
	}
	if s.axis.rotates() {
		return side{}, fmt.Errorf("it is curved about the axis %.40s", s.axis.name)
	}
	s.start, s.step = s.axis.read(set[0], "displacement", 0), s.axis.read(set[0], "displacement_increment", 0)
	if span, found := l.ranges[[2]string{section, r.text("index")}]; found {
		s.first = max(count(span, "start"), 1) - 1
		if s.size = cmp.Or(count(span, "end"), s.first+s.size) - s.first; s.size < 1 || cmp.Or(span.number("stride"), 1) != 1 {
			return side{}, fmt.Errorf("the section %.40s has a stride other than 1", section)
		}
	}
	return s, nil
}

// panel takes the displacements for those of the first pixel's corner. The dictionary means its
// centre, but detectors' files and DIALS do not.
func (x axes) panel(fast, slow side) (geometry.FlatPanel, error) {
	if fast.axis == nil || slow.axis == nil {
		return geometry.FlatPanel{}, errors.New("the array has other than two dimensions")
	}
	fast.axis.setting, slow.axis.setting = fast.start, slow.start
	across, err := x.chain(fast.axis)
	down, other := x.chain(slow.axis)
	if err = cmp.Or(err, other); err != nil {
		return geometry.FlatPanel{}, err
	}
	var corner geometry.Vector
	switch {
	case slices.Contains(down, fast.axis):
		corner = carry(down, corner, true)
	case slices.Contains(across, slow.axis):
		corner = carry(across, corner, true)
	default:
		return geometry.FlatPanel{}, fmt.Errorf("neither of the axes %.40s and %.40s depends on the other", fast.axis.name, slow.axis.name)
	}
	return geometry.FlatPanel{
		Column: fast.first, Row: slow.first, Width: fast.size, Height: slow.size, Origin: corner.Scaled(millimetre),
		Fast: carry(across, fast.axis.direction, false).Scaled(fast.step * millimetre),
		Slow: carry(down, slow.axis.direction, false).Scaled(slow.step * millimetre),
	}, nil
}

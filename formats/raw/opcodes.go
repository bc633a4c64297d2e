package raw

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/tiff"
)

// Opcode list 1 applies to the image as stored, 2 to the active area from black to white, and 3 after demosaicing.
const storedList, linearList, demosaicedList = 1, 2, 3

// An opcode is one entry of a list, whose fields are read in turn. They are big-endian in every file.
type opcode struct {
	list  int
	data  []byte
	short bool
}

var opcodeKinds = map[uint32]struct {
	name string
	read func(*negative, *opcode) error
}{
	1: {"WarpRectilinear", (*negative).readWarp}, 3: {"FixVignetteRadial", (*negative).readVignette},
	4: {"FixBadPixelsConstant", (*negative).readBadCount}, 5: {"FixBadPixelsList", (*negative).readBadAreas},
	9: {"GainMap", (*negative).readGainMap}, 8: {"MapPolynomial", (*negative).checkPolynomial},

	2: {name: "WarpFisheye"}, 6: {name: "TrimBounds"}, 7: {name: "MapTable"}, 10: {name: "DeltaPerRow"}, 11: {name: "DeltaPerColumn"},
	12: {name: "ScalePerRow"}, 13: {name: "ScalePerColumn"}, 14: {name: "WarpRectilinear2"},
}

var errLength = errors.New("its length does not fit its fields")

func (n *negative) readOpcodes(list int, data []byte) {
	const optional = 1
	rest := &opcode{data: data}
	count := rest.integer()
	for i := uint32(1); i <= count && !rest.short; i++ {
		id, _, flags := rest.integer(), rest.integer(), rest.integer()
		kind, known := opcodeKinds[id]
		if !known {
			kind.name = fmt.Sprint("ID ", id)
		}
		err := errors.ErrUnsupported
		if body := rest.take(int(rest.integer())); rest.short {
			err = errors.New("the list ends before it does")
		} else if kind.read != nil {
			err = kind.read(n, &opcode{list: list, data: body})
		}
		if unsupported := errors.Is(err, errors.ErrUnsupported); unsupported && flags&optional == 0 {
			n.fault("opcode %d of OpcodeList%d, %s, is not supported and left out", i, list, kind.name)
		} else if err != nil && !unsupported {
			n.fault("opcode %d of OpcodeList%d, %s, is malformed and left out: %v", i, list, kind.name, err)
		}
	}
	if len(data) < 4 {
		n.fault("OpcodeList%d is malformed and left out: it has no count of opcodes", list)
	}
}

func (o *opcode) take(bytes int) (taken []byte) {
	if o.short = o.short || bytes > len(o.data); o.short {
		return make([]byte, 8)
	}
	taken, o.data = o.data[:bytes], o.data[bytes:]
	return taken
}

func (o *opcode) integer() uint32 { return binary.BigEndian.Uint32(o.take(4)) }

func (o *opcode) doubles(values []float64) {
	for i := range values {
		values[i] = math.Float64frombits(binary.BigEndian.Uint64(o.take(8)))
	}
}

func (o *opcode) area() image.Rectangle {
	top, left, bottom, right := o.integer(), o.integer(), o.integer(), o.integer()
	return rectangle(float64(left), float64(top), float64(right), float64(bottom))
}

// leaves reports whether the fields so far were all there, and so many bytes are left.
func (o *opcode) leaves(bytes float64) bool { return !o.short && float64(len(o.data)) == bytes }

// imageOf returns the bounds and the planes of what an opcode applies to.
func (n *negative) imageOf(o *opcode) (bounds image.Rectangle, planes int) {
	switch {
	case o.list == storedList:
		return n.stored, n.planes
	case o.list == demosaicedList && n.Pattern.Width > 0:
		return n.active, 3
	}
	return n.active, n.planes
}

// axis reads an optical centre, and gives its distance from the furthest corner, across and down.
func (n *negative) axis(o *opcode) (centre, radius [2]float64, err error) {
	if o.doubles(centre[:]); !o.leaves(0) {
		return centre, radius, errLength
	}
	if !(min(centre[0], centre[1]) >= 0 && max(centre[0], centre[1]) <= 1) {
		return centre, radius, fmt.Errorf("its centre, %v, is outside the picture", centre)
	}
	bounds, _ := n.imageOf(o)
	width, height, aspect := float64(bounds.Dx()-1), float64(bounds.Dy()-1), n.Corrections.aspect()
	across := max(math.Hypot(width*max(centre[0], 1-centre[0]), height*max(centre[1], 1-centre[1])/aspect), 1)
	return [2]float64{float64(bounds.Min.X) + centre[0]*width, float64(bounds.Min.Y) + centre[1]*height}, [2]float64{across, across * aspect}, nil
}

func (n *negative) readWarp(o *opcode) (err error) {
	warp, planes := new(Warp), int(o.integer())
	if planes < 1 || planes > 3 {
		return fmt.Errorf("it has %d planes", planes)
	}
	for colour := range warp.Radial {
		warp.Radial[colour], warp.Tangential[colour] = warp.Radial[0], warp.Tangential[0]
		if colour < planes {
			o.doubles(warp.Radial[colour][:])
			o.doubles(warp.Tangential[colour][:])
		}
	}
	if warp.Centre, warp.Radius, err = n.axis(o); err != nil {
		return err
	}
	const samples = 16
	for i := range 3 * samples {
		share := float64(i/3+1) / samples
		source := warp.Source(warp.Centre[0]+share*warp.Radius[0], warp.Centre[1], i%3)
		if ratio := (source[0] - warp.Centre[0]) / (share * warp.Radius[0]); !isScale(ratio) || !(math.Abs(source[1]-warp.Centre[1]) < warp.Radius[1]) {
			return errors.New("its coefficients describe no lens")
		}
	}
	if n.Corrections.Warp != nil || o.list != demosaicedList && n.Pattern.Width > 0 {
		return errors.ErrUnsupported
	}
	n.Corrections.Warp = warp
	return nil
}

// readVignette makes a gain map of the polynomial, fine enough to be true to 0.1%.
func (n *negative) readVignette(o *opcode) error {
	const side = 129
	var terms [5]float64
	o.doubles(terms[:])
	centre, radius, err := n.axis(o)
	if err != nil {
		return err
	}
	bounds, _ := n.imageOf(o)
	m := GainMap{
		Area: bounds, Pitch: image.Pt(1, 1), Points: Levels{Width: side, Height: side, Channels: 1, Values: make([]float32, side*side)},
		Origin:  [2]float64{float64(bounds.Min.X), float64(bounds.Min.Y)},
		Spacing: [2]float64{float64(max(bounds.Dx()-1, 1)) / (side - 1), float64(max(bounds.Dy()-1, 1)) / (side - 1)},
	}
	for i := range m.Points.Values {
		dx := (m.Origin[0] + float64(i%side)*m.Spacing[0] - centre[0]) / radius[0]
		dy := (m.Origin[1] + float64(i/side)*m.Spacing[1] - centre[1]) / radius[1]
		sum := 0.0
		for _, term := range slices.Backward(terms[:]) {
			sum = (sum + term) * (dx*dx + dy*dy)
		}
		m.Points.Values[i] = float32(1 + sum)
	}
	return n.addGains(o, m)
}

func (n *negative) readGainMap(o *opcode) error {
	bounds, imagePlanes := n.imageOf(o)
	m := GainMap{Area: o.area().Add(bounds.Min)}
	first, planes, rowPitch, columnPitch := int(o.integer()), int(o.integer()), int(o.integer()), int(o.integer())
	down, across := int(o.integer()), int(o.integer())
	var grid [4]float64 // the spacing and then the origin, each down and then across, as shares of the image
	o.doubles(grid[:])
	mapPlanes := int(o.integer())
	switch {
	case !o.leaves(4 * float64(down) * float64(across) * float64(mapPlanes)):
		return errLength
	case min(planes, rowPitch, columnPitch, down, across, mapPlanes) < 1:
		return errors.New("a pitch, or its count of planes or points, is 0")
	case first >= imagePlanes:
		return fmt.Errorf("it is for plane %d, and the image has %d", first, imagePlanes)
	case m.Area.Empty(): // Adobe's reader takes that for everything
		m.Area = bounds
	}
	m.Pitch = image.Pt(min(columnPitch, furthest), min(rowPitch, furthest))
	for axis, along := range [2][3]int{{across, bounds.Min.X, bounds.Dx()}, {down, bounds.Min.Y, bounds.Dy()}} {
		spacing, origin, size := grid[1-axis], grid[3-axis], float64(along[2])
		if along[0] == 1 {
			spacing, origin = 1, 0
		}
		if !(spacing >= 1.0/furthest && spacing <= furthest && math.Abs(origin) <= furthest) {
			return fmt.Errorf("its points are %g apart, from %g", spacing, origin)
		}
		m.Origin[axis], m.Spacing[axis] = float64(along[1])+origin*size-0.5, spacing*size
	}
	m.Points = Levels{Width: across, Height: down, Channels: imagePlanes, Values: make([]float32, across*down*imagePlanes)}
	for i := range m.Points.Values {
		point, plane := i/imagePlanes, i%imagePlanes
		if m.Points.Values[i] = 1; plane >= first && plane < first+planes {
			m.Points.Values[i] = math.Float32frombits(binary.BigEndian.Uint32(o.data[4*(point*mapPlanes+min(plane, mapPlanes-1)):]))
		}
	}
	return n.addGains(o, m)
}

func (n *negative) addGains(o *opcode, m GainMap) error {
	const mostGain, mostMaps = 256, 32
	c := &n.Corrections
	if at := slices.IndexFunc(m.Points.Values, func(gain float32) bool { return !(gain > 0 && gain <= mostGain) }); at >= 0 {
		return fmt.Errorf("it has a gain of %g, and each must be above 0 and at most %d", m.Points.Values[at], mostGain)
	}
	switch {
	case len(c.Gains)+len(c.LateGains) == mostMaps:
		return errors.ErrUnsupported
	case o.list == storedList && slices.Max(n.Black.Values) > 0: // it would multiply the black level too
		return errors.ErrUnsupported
	case c.Warp != nil:
		c.LateGains = append(c.LateGains, m)
	default:
		c.Gains = append(c.Gains, m)
	}
	return nil
}

func (n *negative) readBadCount(o *opcode) error {
	count, _ := o.integer(), o.integer() // the second is the colour filter's phase, which is known
	switch {
	case !o.leaves(0):
		return errLength
	case count > math.MaxUint16:
		return fmt.Errorf("its constant, %d, is no sample", count)
	case o.list == demosaicedList || n.Pattern.Width == 0 || n.Corrections.BadCount != nil:
		return errors.ErrUnsupported
	}
	// LibRaw's counts have been through the file's table, and still have their black.
	scratch := *n.image
	if black := slices.Min(n.Black.Values); o.list != storedList {
		count = uint32(black + (n.White-black)*float32(count)/math.MaxUint16 + 0.5)
	} else if table := scratch.Numbers(tagLinearization); len(table) > 0 {
		count = uint32(table[min(int(count), len(table)-1)])
	}
	n.Corrections.BadCount = new(uint16(count))
	return nil
}

func (n *negative) readBadAreas(o *opcode) error {
	_, points, areas := o.integer(), o.integer(), o.integer()
	switch {
	case !o.leaves(8*float64(points) + 16*float64(areas)):
		return errLength
	case o.list == demosaicedList || n.Pattern.Width == 0:
		return errors.ErrUnsupported
	}
	bounds, _ := n.imageOf(o)
	bad, pixels := n.Corrections.BadAreas, 0
	for i := range points + areas {
		var area image.Rectangle
		if i < points {
			row, column := float64(o.integer()), float64(o.integer())
			area = rectangle(column, row, column+1, row+1)
		} else {
			area = o.area()
		}
		bad = append(bad, area.Add(bounds.Min).Intersect(bounds))
	}
	for _, area := range bad {
		pixels += area.Dx() * area.Dy()
	}
	if pixels > bounds.Dx()*bounds.Dy() {
		return errors.New("it lists more bad pixels than the image has")
	}
	n.Corrections.BadAreas = bad
	return nil
}

// checkPolynomial accepts the curves of a lossy DNG, which LibRaw has applied.
func (n *negative) checkPolynomial(o *opcode) error {
	const lossyJPEG = 34892
	if o.list == linearList && n.image.Number(tiff.TagCompression, 0) == lossyJPEG {
		return nil
	}
	return errors.ErrUnsupported
}

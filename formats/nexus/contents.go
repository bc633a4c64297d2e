package nexus

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/h5file"
)

// contents is the layout of the file, and how far each part has got.
type contents struct {
	file   *h5file.Writer
	tables map[string]*table
	groups map[string]bool

	noStats bool

	// plotClass is that of the groups of figures that a viewer can plot.
	plotClass string

	frames, origins, spots, images int

	// recent numbers the last few origins, since channels take turns.
	recent map[Origin]int

	imageWidth, imageHeight int

	// The first image and the first regions say whether those are of floats.
	floatImages, floatRegions bool
	cake                      cakeAxes

	// motors lists those that have a data set.
	motors []frame.Motor
}

var nan = math.NaN()

// known turns the 0 that stands for an unknown length into NaN.
func known(length float64) float64 {
	if length == 0 {
		return nan
	}
	return length
}

// group makes a group unless it exists, and reports whether it is new.
func (c *contents) group(path, class string) bool {
	if c.groups[path] {
		return false
	}
	c.groups[path] = true
	c.file.Group(path, class)
	return true
}

func (c *contents) begin() {
	c.recent = map[Origin]int{}
	c.group("/entry/frames", c.plotClass)
	signal := "sum"
	if c.noStats {
		signal = "frame"
	}
	c.file.Attribute("/entry/frames", "signal", signal)
	c.group("/entry/origins", "NXcollection")
	c.write(&batch{}, false)
}

// wants reports whether a group exists or any of the rows needs it.
func (c *contents) wants(group string, rows []row, needs func(row) bool) bool {
	return c.groups[group] || slices.ContainsFunc(rows, needs)
}

func (c *contents) write(b *batch, bitshuffle bool) {
	rows := b.rows
	perFrame := func(group string) section[row] { return section[row]{c, group, rows, c.frames} }
	c.writeOrigins(perFrame("/entry/frames"))
	writeFrames(perFrame("/entry/frames"))
	if !c.noStats {
		writeStats(perFrame("/entry/frames"))
	}
	c.writeShots(perFrame)
	if c.wants("/entry/profile", rows, func(r row) bool { return r.Profile != nil }) {
		c.writeProfiles(perFrame("/entry/profile"))
	}
	if c.wants("/entry/regions", rows, func(r row) bool { return len(r.Regions) > 0 }) {
		c.writeRegions(perFrame("/entry/regions"))
	}
	if c.wants("/entry/spots", rows, func(r row) bool { return r.Spots != nil }) {
		c.writeSpots(perFrame("/entry/frames"), &b.spots)
		c.writePeakLists(rows)
	}
	if c.wants("/entry/data", rows, func(r row) bool { return r.image != nil }) {
		c.writeImages(perFrame("/entry/frames"), bitshuffle)
	}
	c.frames += len(rows)
}

func writeFrames(s section[row]) {
	column(s, "frame", "", 0, func(r *row) int64 { return int64(r.Number) })
	onceUsed := func(name string, get func(*row) int32) {
		if s.tables[s.group+"/"+name] != nil || slices.ContainsFunc(s.items, func(r row) bool { return get(&r) > 0 }) {
			column(s, name, "", 0, get)
		}
	}
	onceUsed("summed", func(r *row) int32 { return int32(r.Summed) })
	if s.tables[s.group+"/renumbered"] != nil || slices.ContainsFunc(s.items, func(r row) bool { return r.Renumbered != 0 }) {
		column(s, "renumbered", "", 0, func(r *row) int64 { return int64(r.Renumbered) })
	}
	onceUsed("settings", func(r *row) int32 { return int32(r.version) })
	column(s, "status", "", "", func(r *row) string { return r.Status })
	column(s, "cause", "", "", func(r *row) string { return r.Cause })
}

func (c *contents) writeOrigins(frames section[row]) {
	const remembered = 64
	s := section[Origin]{contents: c, group: "/entry/origins", before: c.origins}
	column(frames, "origin", "", -1, func(r *row) int32 {
		if _, seen := c.recent[r.Origin]; !seen {
			if len(c.recent) == remembered {
				clear(c.recent)
			}
			c.recent[r.Origin], s.items = c.origins, append(s.items, r.Origin)
			c.origins++
			return int32(c.origins - 1)
		}
		return int32(c.recent[r.Origin])
	})
	column(s, "series", "", "", func(o *Origin) string { return o.Series })
	column(s, "channel", "", "", func(o *Origin) string { return o.Channel })
	column(s, "file", "", "", func(o *Origin) string { return o.File })
	column(s, "mask_from", "", "", func(o *Origin) string { return o.MaskFrom })
	column(s, "limit_from", "", "", func(o *Origin) string { return o.LimitFrom })
	column(s, "limit", "counts", 0, func(o *Origin) int64 { return o.Limit })
	column(s, "wavelength", "angstrom", nan, func(o *Origin) float64 { return known(o.Geometry.Wavelength) })
	column(s, "distance", "m", nan, func(o *Origin) float64 { return known(o.Geometry.Distance) })
	column(s, "x_pixel_size", "m", nan, func(o *Origin) float64 { return known(o.Geometry.PixelX) })
	column(s, "y_pixel_size", "m", nan, func(o *Origin) float64 { return known(o.Geometry.PixelY) })
	column(s, "beam_center_x", "pixel", nan, func(o *Origin) float64 { return o.Geometry.BeamX })
	column(s, "beam_center_y", "pixel", nan, func(o *Origin) float64 { return o.Geometry.BeamY })
}

func (c *contents) writeSpots(frames section[row], all *spotColumns) {
	const group = "/entry/spots"
	c.group(group, "NXcollection")
	before := c.spots
	column(frames, "first_spot", "", 0, func(r *row) int64 {
		first := c.spots
		c.spots += len(r.spotColumns.x)
		return int64(first)
	})
	column(frames, "spots", "", 0, func(r *row) int32 { return int32(len(r.spotColumns.x)) })
	column(frames, "strong", "", 0, func(r *row) int32 { return int32(r.spots().Strong) })
	column(frames, "resolution", "angstrom", nan, func(r *row) float64 { return known(r.spots().Resolution) })
	column(frames, "hit", "", 0, func(r *row) (hit uint8) {
		if r.spots().Hit {
			hit = 1
		}
		return hit
	})
	appendColumn(section[float64]{c, group, all.x, before}, "x", "pixel", nan)
	appendColumn(section[float64]{c, group, all.y, before}, "y", "pixel", nan)
	appendColumn(section[float64]{c, group, all.resolution, before}, "resolution", "angstrom", nan)
	appendColumn(section[int64]{c, group, all.intensity, before}, "intensity", "counts", 0)
	appendColumn(section[int32]{c, group, all.pixels, before}, "pixels", "", 0)
	appendColumn(section[int32]{c, group, all.peak, before}, "peak", "counts", 0)
}

// writePeakLists writes a list for each frame, and again for each image, since CrystFEL pairs peaks
// and images by row. It puts the first pixel's centre at (0, 0), and adds the half itself.
func (c *contents) writePeakLists(rows []row) {
	write := func(s section[row]) {
		c.group(s.group, "NXcollection")
		column(s, "nPeaks", "", 0, func(r *row) int32 { return int32(len(r.spotColumns.x)) })
		chunkedMatrix(s, "peakXPosRaw", "pixel", 0, peakColumns, func(r *row) []float64 { return r.spotColumns.x }, fillPositions)
		chunkedMatrix(s, "peakYPosRaw", "pixel", 0, peakColumns, func(r *row) []float64 { return r.spotColumns.y }, fillPositions)
		chunkedMatrix(s, "peakTotalIntensity", "counts", 0, peakColumns, func(r *row) []int64 { return r.spotColumns.intensity }, fillIntensities)
	}
	write(section[row]{c, "/entry/peaks", rows, c.frames})
	if c.wants("/entry/data", rows, func(r row) bool { return r.image != nil }) {
		write(section[row]{c, "/entry/image_peaks", withImages(rows), c.images})
	}
}

func fillPositions(row []float32, centroids []float64) {
	for i, at := range centroids {
		row[i] = float32(at - 0.5)
	}
}

func fillIntensities(row []float32, intensities []int64) {
	for i, intensity := range intensities {
		row[i] = float32(intensity)
	}
}

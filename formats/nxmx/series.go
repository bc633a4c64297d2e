package nxmx

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// rejectBits are those of a pixel's mask that reject it. NXmx keeps the upper half for labels.
const rejectBits = 0xFFFF

func (m *master) readChannels() error {
	m.readExperiment()
	names := m.initial.channels
	if names == nil {
		names = []string{""}
	}
	described, dummy := m.readNames(), m.readDummy()
	for _, name := range names {
		groups := []string{m.detector, m.detector + "/detectorSpecific"}
		if name != "" {
			groups = append([]string{m.detector + "/" + name + "_channel"}, groups...)
		}
		c := channel{series: &frame.Series{Name: m.path, Channel: name, Names: described, Dummy: dummy}}
		m.experiment.place(c.series, 0)
		m.setFloor(c.series, groups)
		c.series.Limit, c.series.LimitFrom = m.readLimit(groups)
		if m.kept {
			m.readKeptLimit(c.series)
		}
		if err := m.setMask(&c, groups); err != nil {
			return err
		}
		m.channels = append(m.channels, c)
	}
	return nil
}

func (m *master) readNames() frame.Names {
	name := func(group string) string {
		if m.isAssumed(group + "/name") {
			return m.text(group + "/original_name")
		}
		return m.text(group + "/name")
	}
	return frame.Names{
		Sample: name(m.sampleGroup), Instrument: name(m.instrument), Detector: m.text(m.detector + "/description"),
		Source: cmp.Or(name(m.entry+"/source"), name(m.instrument+"/source")),
	}
}

func (m *master) readLimit(groups []string) (limit int64, from string) {
	const cutoff = "/countrate_correction_count_cutoff"
	var paths []string
	for _, group := range groups[:len(groups)-1] {
		paths = append(paths, group+"/saturation_value")
	}
	specific := groups[len(groups)-1]
	for _, path := range append(paths, specific+cutoff, specific+"/detectorModule_000"+cutoff) {
		_, value := m.value(path)
		if number, ok := value.Number(); ok && number > 0 {
			return int64(min(math.Ceil(number), 1<<62)), path
		}
	}
	return 0, ""
}

func (m *master) setMask(c *channel, groups []string) error {
	if given := m.options.Mask; given != nil {
		_, own, _ := m.findMasks(groups) // one that cannot be read is no loss
		c.series.Mask, c.series.MaskFrom, c.series.MaskReplaces = given, m.options.MaskFrom, strings.Join(own, ", ")
		if !m.hasData() {
			return nil
		}
		return input.CheckMask(given, m.options.MaskFrom, m.path, m.width, m.height)
	}
	masks, paths, err := m.findMasks(groups)
	if err == nil && masks != nil && m.hasData() {
		if c.series.Mask, err = m.loadMask(masks, 0); err == nil {
			c.series.MaskFrom = strings.Join(paths, ", ")
		}
		for _, mask := range masks {
			if m.forEachFrame(mask) {
				c.masks = masks
			}
		}
	}
	if err != nil && m.hasData() {
		return fmt.Errorf("%s: its mask cannot be used (%w); give one with --mask", m.path, err)
	}
	return nil
}

// findMasks returns pixel_mask and every pixel_mask_N of the first group that has any.
func (m *master) findMasks(groups []string) (masks []*h5data.Array, paths []string, err error) {
	for _, group := range groups {
		names, err := m.names(group)
		if err != nil {
			return nil, nil, err
		}
		for _, name := range names {
			if _, err := strconv.Atoi(strings.TrimPrefix(name, "pixel_mask_")); name != "pixel_mask" && (err != nil || name[0] != 'p') {
				continue
			}
			mask, err := m.tree.Array(h5data.Ref{File: m.path, Path: group + "/" + name})
			if err != nil {
				return nil, nil, err
			}
			masks, paths = append(masks, mask), append(paths, group+"/"+name)
		}
		if masks != nil {
			break
		}
	}
	return masks, paths, nil
}

// loadMask joins masks, of which each is for all frames or has a plane for each.
func (d *description) loadMask(masks []*h5data.Array, number int) (*frame.Mask, error) {
	reader := h5data.Reader{Root: d.options.Root, Sparse: true}
	defer reader.Close()
	bits := input.NewMaskBits(d.width, d.height)
	for _, mask := range masks {
		planes := d.maskPlanes(mask)
		if mask.Width() != d.width || planes == 0 {
			return nil, fmt.Errorf("%v has the shape %s, and the frames %s", mask, mask.Shape(), d.frameShape())
		}
		var first uint64
		if d.forEachFrame(mask) {
			first = uint64(number) * planes
		}
		if err := reader.AddMask(bits, mask, first, planes, rejectBits); err != nil {
			return nil, err
		}
	}
	return bits.Mask(), nil
}

// ownSeries reports whether frames may differ in their mask or geometry.
func (d *Dataset) ownSeries() bool {
	return d.channels[d.channel].masks != nil || d.experiment.varies
}

// frameSeries returns the series of the next frame, whose mask or geometry is its own.
func (d *Dataset) frameSeries() (*frame.Series, error) {
	series := d.current[d.channel]
	if d.experiment.varies {
		series = new(*series)
		d.experiment.place(series, d.frame)
	}
	if d.channels[d.channel].masks == nil {
		return series, nil
	}
	mask, err := d.loadMask(d.channels[d.channel].masks, d.frame)
	if err != nil {
		return series, fmt.Errorf("the frame's mask is %w", err)
	}
	if !mask.Equal(series.Mask) {
		series = new(*series)
		series.Mask, d.current[d.channel] = mask, series
	}
	return series, nil
}

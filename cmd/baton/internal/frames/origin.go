package frames

import (
	"cmp"
	"fmt"
	"image"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// A treatment is one version of the settings, with where its masks and its limit came from. It never changes.
type treatment struct {
	viewer.Analysis
	live                bool
	maskFile, limitFrom string
	addedFiles          []string
}

// describe returns the series of stored frames as it is treated, for a file that keeps them.
func (t *treatment) describe(frames messages.Image) (*frame.Series, error) {
	series, err := t.Preprocess.Describe(frames, t.Geometry)
	if err == nil {
		origin := t.originOf(frames, frames.Meta.(*frame.Meta))
		series.MaskFrom, series.LimitFrom = origin.MaskFrom, origin.LimitFrom
	}
	return series, err
}

func (t *treatment) originOf(input messages.Image, meta *frame.Meta) Origin {
	series := meta.Series
	origin := Origin{
		Channel: series.Channel, File: cmp.Or(meta.File, series.Name), Size: image.Pt(input.Width, input.Height), Sample: input.Sample,
		Geometry: series.Geometry, Setup: series.Setup, Unplaced: series.Unplaced,
		MaskFrom: t.maskFrom(series, input.Sample), Floored: series.MaskNegative || series.Underload != 0, Limit: series.Limit, LimitFrom: series.LimitFrom,
		Overrides: t.Geometry,
	}
	if t.live {
		origin.Series = series.Name
	}
	if limit := t.Preprocess.Saturation; limit > 0 {
		origin.Limit, origin.LimitFrom = limit, cmp.Or(t.limitFrom, "the pipeline")
	}
	if ceiling := int64(detector.Limit(input.Sample, 0)); input.Sample != messages.Float32 && (origin.Limit == 0 || origin.Limit > ceiling) {
		origin.Limit, origin.LimitFrom = ceiling, "the pixel type"
	}
	return origin
}

// maskFrom lists all that is masked.
func (t *treatment) maskFrom(series *frame.Series, sample messages.Sample) string {
	parts, replaced := []string{series.MaskFrom}, series.MaskReplaces
	if own := t.Preprocess.Mask; own != nil {
		if parts[0] = cmp.Or(t.maskFile, "the pipeline"); t.live || replaced == "" && t.Version > 0 && !own.Equal(series.Mask) {
			replaced = series.MaskFrom
		}
	}
	if replaced != "" {
		parts[0] += ", in place of " + replaced
	}
	parts = append(parts, t.addedFiles...)
	if added := t.Preprocess.AddMask; added != nil {
		for _, shape := range added.Shapes {
			parts = append(parts, shape.Label())
		}
	}
	switch {
	case series.MaskNegative && series.Underload <= 0 && sample == messages.Float32:
		parts = append(parts, "pixels of -1 or -2")
	case series.MaskNegative && series.Underload <= 0:
		parts = append(parts, "negative pixels")
	case series.Underload != 0:
		parts = append(parts, fmt.Sprintf("pixels below %d", series.Underload))
	}
	if dummy := series.Dummy; dummy.Set && dummy.Tolerance == 0 {
		parts = append(parts, fmt.Sprintf("the dummy value %.8g", dummy.Value))
	} else if dummy.Set {
		parts = append(parts, fmt.Sprintf("the dummy value %.8g ± %.3g", dummy.Value, dummy.Tolerance))
	}
	return strings.TrimPrefix(strings.Join(parts, ", and "), ", and ")
}

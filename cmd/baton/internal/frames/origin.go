package frames

import (
	"cmp"
	"fmt"
	"image"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

func (p *producer) originOf(input messages.Image, meta *frame.Meta) Origin {
	series := meta.Series
	origin := Origin{
		Channel: series.Channel, File: cmp.Or(meta.File, series.Name), Size: image.Pt(input.Width, input.Height), Sample: input.Sample,
		Geometry: series.Geometry, Setup: series.Setup, Unplaced: series.Unplaced,
		MaskFrom: p.maskFrom(series), Floored: series.MaskNegative || series.Underload != 0, Limit: series.Limit, LimitFrom: series.LimitFrom,
	}
	if p.Live {
		origin.Series = series.Name
	}
	if p.preprocess.Saturation > 0 {
		origin.Limit, origin.LimitFrom = p.preprocess.Saturation, cmp.Or(p.LimitFrom, "the pipeline")
	}
	if ceiling := int64(detector.Limit(input.Sample, 0)); origin.Limit == 0 || origin.Limit > ceiling {
		origin.Limit, origin.LimitFrom = ceiling, "the pixel type"
	}
	return origin
}

// maskFrom lists all that is masked.
func (p *producer) maskFrom(series *frame.Series) string {
	parts, replaced := []string{series.MaskFrom}, series.MaskReplaces
	if p.preprocess.Mask != nil {
		if parts[0] = cmp.Or(p.MaskFrom, "the pipeline"); p.Live {
			replaced = series.MaskFrom
		}
	}
	if replaced != "" {
		parts[0] += ", in place of " + replaced
	}
	parts = append(parts, p.AddedFrom...)
	if added := p.preprocess.AddMask; added != nil {
		for _, shape := range added.Shapes {
			parts = append(parts, shape.Label())
		}
	}
	switch {
	case series.MaskNegative && series.Underload <= 0:
		parts = append(parts, "negative pixels")
	case series.Underload != 0:
		parts = append(parts, fmt.Sprintf("pixels below %d", series.Underload))
	}
	return strings.TrimPrefix(strings.Join(parts, ", and "), ", and ")
}

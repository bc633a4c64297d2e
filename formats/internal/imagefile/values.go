package imagefile

import (
	"math"
	"strings"
	"time"

	"github.com/pixelbaton/baton/formats/internal/input"
)

const millimetre = 1e-3

// number returns 0, which is unknown, for a text that is none.
func number(text string) float64 {
	value, _ := input.ParseNumber(text)
	return value
}

// length converts to a unit, given in metres, which a value with none is taken to be in.
func length(value, unit string, want float64) float64 {
	if unit == "" {
		return math.Abs(number(value))
	}
	return math.Abs(number(value)) * (input.Metres(unit) / want)
}

func seconds(text string) time.Duration { return duration(number(text)) }

func duration(value float64) time.Duration {
	const longest = 1e9
	if value > 0 && value < longest {
		return time.Duration(math.Round(value * 1e9))
	}
	return 0
}

// setLimit takes the value of a key as the limit, unless there is one already.
func (h *Header) setLimit(key, value string) {
	if limit := int64(min(number(value), 1<<62)); limit > 0 && h.Series.Limit == 0 {
		h.Series.Limit, h.Series.LimitFrom = limit, key
	}
}

var timeLayouts = []string{
	"2006-01-02T15:04:05", "2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00",
	"2006-Jan-02T15:04:05", "2006/Jan/02 15:04:05", time.ANSIC, "Mon Jan _2 15:04:05 -0700 2006", "_2-Jan-2006 15:04:05",
}

// Go knows only the local zone by its abbreviation, and would take the others for UTC.
var zones = strings.NewReplacer(" UTC ", " +0000 ", " GMT ", " +0000 ", " PST ", " -0800 ", " PDT ", " -0700 ")

// parseTime takes a time with no zone as UTC. It returns zero for one that it cannot read.
func parseTime(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	text = zones.Replace(text)
	for _, layout := range timeLayouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC()
		}
	}
	return time.Time{}
}

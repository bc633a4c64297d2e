package sinks

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
)

// shotColumns returns those of [LineOptions.Shots] whose names no result has.
func (o LineOptions) shotColumns(v *inventory) []column {
	if !o.Shots {
		return nil
	}
	all := []column{
		{name: "time", text: true, cell: appendTime}, {name: "angle", cell: appendAngle},
		textColumn("series_unique_id", 0, func(l *line) string { return l.uniqueID }),
	}
	return slices.DeleteFunc(all, func(c column) bool {
		return slices.ContainsFunc(v.entries, func(e *entry) bool { return e.prefix == "" && slices.Contains(e.names(), c.name) })
	})
}

// firstShot returns that of the line's first frame, or nil. A lost frame has no figures.
func (l *line) firstShot() *frame.Shot {
	if meta := metaOf(l.Result); meta != nil && l.status == OK && !l.EndsSeries && l.Index < len(meta.Shots) {
		return &meta.Shots[l.Index]
	}
	return nil
}

// appendTime always gives nine decimals, since readers such as pandas take the form of a column from its first cell.
func appendTime(text []byte, l *line) []byte {
	const lastYear = 9999 // of RFC 3339
	shot := l.firstShot()
	if shot == nil || shot.Start.IsZero() {
		return text
	}
	start := shot.Start.UTC()
	if year := start.Year(); year < 0 || year > lastYear {
		return text
	}
	// The point takes the place of the zone, and of a 1 that keeps the leading zeros. A layout of our own is far slower.
	text = start.AppendFormat(text, time.RFC3339)
	point := len(text) - 1
	text = strconv.AppendInt(text[:point], int64(time.Second)+int64(start.Nanosecond()), 10)
	text[point] = '.'
	return append(text, 'Z')
}

func appendAngle(text []byte, l *line) []byte {
	shot := l.firstShot()
	if shot == nil || !shot.HasAngle || math.IsNaN(shot.Angle) || math.IsInf(shot.Angle, 0) {
		return text
	}
	return strconv.AppendFloat(text, shot.Angle, 'g', -1, 64)
}

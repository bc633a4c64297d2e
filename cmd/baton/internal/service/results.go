package service

import (
	"context"
	"encoding/json"
	"math"

	"github.com/danielgtaylor/huma/v2"
)

// pageBytes ends a page of results early, as profiles can.
const pageBytes = 2 << 20

// A Line is the JSON line of a frame.
type Line struct{ json.RawMessage }

// Schema describes what every line has. The rest depends on the modules.
func (Line) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeObject, AdditionalProperties: true, Description: "As --json prints it. baton modules lists the keys of each module.",
		Properties: map[string]*huma.Schema{
			"frame":    {Type: huma.TypeInteger},
			"status":   {Type: huma.TypeString, Enum: []any{"ok", "damaged", "missing", "failed"}},
			"cause":    {Type: huma.TypeString},
			"settings": {Type: huma.TypeInteger, Description: "The version that made it."},
		},
	}
}

// Results are those of a range of frames.
type Results struct {
	Results   []Line `json:"results"`
	Next      *int   `json:"next,omitempty" doc:"The frame to go on from, if the range has more."`
	Forgotten bool   `json:"forgotten,omitempty" doc:"Earlier lines of the range are no longer held."`
}

type resultsQuery struct {
	Series int32 `query:"series" minimum:"1" doc:"The id of one. The default is all of files, and the latest of a stream."`
	From   int32 `query:"from" minimum:"0" doc:"The first frame."`
	To     int32 `query:"to" minimum:"0" default:"2147483647" doc:"The frame after the last."`
	Limit  int   `query:"limit" minimum:"1" maximum:"10000" default:"1000"`
}

func (s *Server) serveResults() {
	handle(s, s.getLarge("/results", "Results by range"), func(_ context.Context, q *resultsQuery) (Results, error) {
		wanted := span{1, math.MaxInt32, q.From, q.To - 1}
		if state := s.Run.State(); q.Series == 0 && state.Live {
			q.Series = int32(state.LatestSeries)
		} else if q.Series != 0 && !s.Run.Began(int(q.Series)) {
			return Results{}, noSeries(int(q.Series))
		}
		if q.Series != 0 {
			wanted.firstSeries, wanted.lastSeries = q.Series, q.Series
		}
		return s.Log.results(wanted, q.Limit), nil
	})
}

// results ends a page only between two frames, since the channels of one share its number.
func (l *Log) results(wanted span, limit int) Results {
	page, bytes, first, last := Results{Results: []Line{}}, 0, int32(-1), int32(-1)
	blocks, dropped := l.meeting(wanted)
	for i := 0; i < len(blocks) && page.Next == nil; i++ {
		blocks[i].each(0, true, func(line item, e event) bool {
			if line.isEvent || !line.span().meets(wanted) {
				return true
			}
			if (len(page.Results) >= limit || bytes >= pageBytes) && line.frame != last {
				page.Next = new(int(line.frame))
				return false
			}
			if first < 0 {
				first = line.frame
			}
			page.Results, bytes, last = append(page.Results, Line{e.data}), bytes+len(e.data), line.frame
			return true
		})
	}
	page.Forgotten = dropped && first != wanted.firstFrame
	return page
}

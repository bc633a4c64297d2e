package service

import (
	"context"
	"math"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

// A Status is the run's state, with what a client needs to change it.
type Status struct {
	summary.State
	Root    string `json:"root" doc:"The folder of all files that requests name."`
	Changes string `json:"changes" enum:"open,token,closed" doc:"Whether settings can be changed, and whether that needs the token."`
}

// A SeriesList is oldest first.
type SeriesList struct {
	Series []summary.Series `json:"series"`
}

type summaryQuery struct {
	Last int `query:"last" minimum:"0" default:"10000" doc:"Only so many of the latest series, notes and changes."`
}

type seriesQuery struct {
	Name  string `query:"name" doc:"Only those that were given this one."`
	After int    `query:"after" minimum:"0" doc:"Only those of a greater id."`
}

type seriesPath struct {
	ID int `path:"id" minimum:"1"`
}

func noSeries(id int) error {
	return refusal(http.StatusNotFound, "there is no series of the id %d, or it is no longer remembered", id)
}

func (s *Server) serveRun() {
	handle(s, get("/state", "What the run is doing"), func(context.Context, *struct{}) (Status, error) { return s.status(), nil })
	handle(s, s.getLarge("/summary", "The summary, as --summary writes it"), func(_ context.Context, q *summaryQuery) (summary.Summary, error) {
		return s.Run.Summary(q.Last), nil
	})
	handle(s, s.getLarge("/series", "The summaries of the latest series"), func(_ context.Context, q *seriesQuery) (SeriesList, error) {
		return SeriesList{slices.DeleteFunc(s.Run.Summary(math.MaxInt).Series, func(series summary.Series) bool {
			return series.ID <= q.After || q.Name != "" && series.Name != stemOf(q.Name)
		})}, nil
	})
	handle(s, get("/series/{id}", "The summary of a series"), func(_ context.Context, p *seriesPath) (summary.Series, error) {
		if series, ok := s.Run.Series(p.ID); ok {
			return series, nil
		}
		return summary.Series{}, noSeries(p.ID)
	})
	handle(s, s.getLarge("/series/{id}/grid", "The scores of a grid scan"), func(_ context.Context, p *seriesPath) (centring.Map, error) {
		if scores, ok := s.Run.Map(p.ID); ok {
			return scores, nil
		}
		return centring.Map{}, huma.Error404NotFound("no grid is held for a series of that id")
	})
}

func (s *Server) status() Status {
	status := Status{State: s.Run.State(), Root: s.Root, Changes: "open"}
	if s.guard.closed() || s.Fixed != "" || status.State.State == summary.Stopped {
		status.Changes = "closed"
	} else if s.Token != "" {
		status.Changes = "token"
	}
	return status
}

// unlessStopped refuses a change that no frame would get.
func (s *Server) unlessStopped() error {
	if state := s.Run.State(); state.State == summary.Stopped {
		return huma.Error409Conflict("the run has stopped: " + state.Reason)
	}
	return nil
}

package service

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

const (
	// A client is sent what has gathered in sendEvery, and a comment after aliveEvery of silence.
	sendEvery, aliveEvery = 10 * time.Millisecond, 15 * time.Second

	// A client that takes nothing for stalled is dropped.
	stalled = 30 * time.Second
)

// Skipped says that a client fell further behind than the log reaches.
type Skipped struct {
	Results int64 `json:"results" doc:"How many lines it has missed, with any events among them."`
}

var eventTypes = []struct {
	name string
	kind reflect.Type
}{
	{EventState, reflect.TypeFor[summary.State]()},
	{EventStart, reflect.TypeFor[summary.Series]()},
	{eventResult, reflect.TypeFor[Line]()},
	{EventSummary, reflect.TypeFor[summary.Series]()},
	{EventEnd, reflect.TypeFor[summary.Series]()},
	{EventSettings, reflect.TypeFor[summary.Change]()},
	{eventSkipped, reflect.TypeFor[Skipped]()},
}

type eventsQuery struct {
	Results bool `query:"results" default:"true" doc:"Whether frames' lines are among them."`
}

// serveEvents does not use huma's own sender, which would parse each line again and give it a system call.
func (s *Server) serveEvents() {
	var kinds []*huma.Schema
	for _, e := range eventTypes {
		kinds = append(kinds, &huma.Schema{Type: huma.TypeObject, Required: []string{"event", "data"}, Properties: map[string]*huma.Schema{
			"event": {Type: huma.TypeString, Enum: []any{e.name}},
			"data":  s.api.OpenAPI().Components.Schemas.Schema(e.kind, true, ""),
		}})
	}
	op := get("/events", "Server-sent events")
	op.Description = "The first is the present state, and the last the state stopped. A series gives start, its results, summary and end."
	op.Responses = content("text/event-stream", &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{OneOf: kinds}})
	op.Middlewares = huma.Middlewares{s.atMost(maxListeners, "clients listen to events")}
	huma.Register(s.api, op, func(_ context.Context, q *eventsQuery) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			ctx.SetHeader("Content-Type", "text/event-stream")
			s.sendEvents(ctx.Context(), ctx.BodyWriter().(http.ResponseWriter), q.Results)
		}}, nil
	})
}

func (s *Server) sendEvents(ctx context.Context, response http.ResponseWriter, lines bool) {
	control, out := http.NewResponseController(response), bufio.NewWriterSize(response, 32<<10)
	send := func(_ item, e event) bool {
		_, err := fmt.Fprintf(out, "event: %s\ndata: %s\n\n", e.name, e.data)
		return err == nil
	}
	sendValue := func(name string, value any) {
		data, _ := json.Marshal(value)
		send(item{}, event{name, data})
	}
	at := s.Log.tail()
	sendValue(EventState, s.Run.State())
	for ctx.Err() == nil && control.SetWriteDeadline(time.Now().Add(stalled)) == nil {
		b, wait := s.Log.from(at.entries)
		if b != nil {
			if b.first > at.entries {
				sendValue(eventSkipped, Skipped{b.lines - at.lines})
			}
			b.each(at.entries, lines, send)
			at = b.past()
		}
		switch {
		case out.Flush() != nil || control.Flush() != nil || b == nil && wait == nil:
			return
		case b == nil:
			select {
			case <-wait:
			case <-ctx.Done():
			case <-time.After(aliveEvery):
				_, _ = out.WriteString(":\n\n") // Flush gives any error
			}
		case !b.packed:
			time.Sleep(sendEvery)
		}
	}
}

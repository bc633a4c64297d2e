package service

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
)

type versionPath struct {
	Version int `path:"version" minimum:"0"`
}

type patchRequest struct {
	Body map[string]any
}

func (s *Server) serveSettings() {
	s.api.OpenAPI().Components.Schemas.Map()["Settings"] = s.Settings.Current().Schema()
	media := func() *huma.MediaType {
		return &huma.MediaType{Schema: &huma.Schema{Ref: "#/components/schemas/Settings"}}
	}
	giving := func(op huma.Operation) huma.Operation {
		op.Responses = content("application/json", media().Schema)
		return op
	}
	handle(s, giving(get("/settings", "The present settings")), func(context.Context, *struct{}) (json.RawMessage, error) {
		return s.Settings.Current().JSON(), nil
	})
	handle(s, giving(get("/settings/{version}", "The settings that a result names")), func(_ context.Context, p *versionPath) (json.RawMessage, error) {
		if document, ok := s.Settings.Document(p.Version); ok {
			return document, nil
		}
		return nil, refusal(http.StatusNotFound, "there is no version %d among the latest %d", p.Version, settings.Remembered)
	})
	patch := giving(operation(http.MethodPatch, "/settings", "Change settings, between two frames"))
	patch.Description = "A JSON merge patch: what it leaves out stays, and null restores a default. If any part is refused, nothing changes."
	patch.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": media(), "application/merge-patch+json": media()}}
	patch.SkipValidateBody = true // the same tags check it, with the messages of pipeline files
	handle(s, patch, func(_ context.Context, request *patchRequest) (json.RawMessage, error) { return s.patch(request.Body) })
}

func (s *Server) patch(patch map[string]any) (json.RawMessage, error) {
	if s.Fixed != "" {
		return nil, huma.Error409Conflict(s.Fixed)
	} else if err := s.unlessStopped(); err != nil {
		return nil, err
	} else if patch == nil {
		return nil, huma.Error422UnprocessableEntity(`a patch is an object, such as {"spots":{"hit_spots":50}}`)
	}
	version, err := s.Settings.Change(patch, func(old settings.Set) (settings.Set, error) {
		next, err := old.Patch(patch, s.Root)
		if err == nil {
			if err := s.Admits(old, next); err != nil {
				return next, huma.Error409Conflict(err.Error())
			}
		}
		return next, err
	})
	bad, named := errors.AsType[*settings.Error](err)
	switch {
	case err == nil:
		return version.JSON(), nil
	case errors.As(err, new(huma.StatusError)):
		return nil, err
	case errors.Is(err, baton.ErrClosed):
		return nil, huma.Error409Conflict("the run has had its last frame")
	case named:
		return nil, huma.Error422UnprocessableEntity(err.Error(), &huma.ErrorDetail{Location: "body." + bad.Path, Message: bad.Err.Error()})
	}
	return nil, huma.Error422UnprocessableEntity("the settings do not suit the latest frames: " + err.Error())
}

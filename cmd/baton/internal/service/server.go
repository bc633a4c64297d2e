// Package service is what --http serves: the API under /api/v1, with the page and the metrics beside it.
package service

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/net/netutil"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
)

const prefix = "/api/v1"

// The limits on clients. Each kind of long request has its own, so that none can keep out a change of settings.
const (
	maxConnections = 512
	maxListeners   = 32
	maxLarge       = 32 // requests of one route for results, summaries or frames
	maxPixelBytes  = 512 << 20
	maxBodyBytes   = 256 << 10
	maxHeaderBytes = 32 << 10
)

// pageRefresh is how long an open page may take to ask for the final state.
const pageRefresh = 1500 * time.Millisecond

// A Run says how the frames are going. Any goroutine may ask.
type Run interface {
	State() summary.State

	// Summary has at most so many of the latest series, notes and changes.
	Summary(last int) summary.Summary

	// Began reports whether a series has, and Series and Map whether it is still remembered.
	Began(id int) bool
	Series(id int) (summary.Series, bool)
	Map(id int) (centring.Map, bool)
}

// Access says who may change what.
type Access struct {
	// Address is HOST:PORT, or a port of the loopback interface. Hosts are further names of this machine.
	Address string
	Hosts   []string

	// Token, if set, is needed for every change. Root is the folder of all files that requests name.
	Token, Root string
}

// Options are what is served.
type Options struct {
	Access
	Run      Run
	Log      *Log
	Frames   *viewer.Store
	Settings *settings.Live
	Plans    *Plans

	// Fixed, if set, says why the settings cannot change. Admits refuses a change that an output cannot take.
	Fixed  string
	Admits func(old, next settings.Set) error

	Page, Metrics http.Handler
}

// A Server serves one run.
type Server struct {
	Options
	api    huma.API
	guard  guard
	server http.Server
	url    string

	// looked is when the page was last fetched, in Unix nanoseconds.
	looked atomic.Int64
}

// Serve starts to listen.
func Serve(options Options) (*Server, error) {
	address := strings.TrimSuffix(strings.TrimPrefix(options.Address, "http://"), "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, err
	}
	s := &Server{Options: options, url: "http://" + listener.Addr().String(), guard: newGuard(options.Access, host, listener.Addr())}
	s.server = http.Server{
		Handler: s.routes(), MaxHeaderBytes: maxHeaderBytes, ErrorLog: log.New(io.Discard, "", 0),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute,
	}
	go func() { _ = s.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // it ends with Close
	return s, nil
}

func (s *Server) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", s.Metrics)
	routes.HandleFunc("/", func(response http.ResponseWriter, request *http.Request) {
		s.looked.Store(time.Now().UnixNano())
		s.Page.ServeHTTP(response, request)
	})
	api := http.NewServeMux()
	routes.HandleFunc(prefix+"/", func(response http.ResponseWriter, request *http.Request) {
		response.Header().Set("Cache-Control", "no-store")
		response.Header().Set("X-Content-Type-Options", "nosniff")
		if refusal := s.guard.check(request); refusal != nil {
			refuse(response, refusal)
			return
		}
		request.Header.Set("Content-Type", "application/json") // the only kind, though curl -d calls it a form
		if _, pattern := api.Handler(request); pattern == "" {
			refuse(response, noRoute(api, request))
			return
		}
		api.ServeHTTP(response, request)
	})
	api.Handle("GET "+prefix+"/{$}", http.RedirectHandler("openapi.json", http.StatusFound))

	config := huma.DefaultConfig("Baton", "1")
	config.Info.Description = "Follows and steers a run of baton frames or baton run."
	// Huma's own page of documentation would load from the network.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = prefix+"/openapi", "", "", nil
	config.Transformers = []huma.Transformer{nameCauses}
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	s.api = humago.New(api, config)
	s.serveRun()
	s.serveResults()
	s.serveEvents()
	s.serveFrames()
	s.serveSettings()
	s.servePlans()
	return routes
}

// URL returns where the page is.
func (s *Server) URL() string { return s.url }

// Notice says why nothing can be changed, if a user may not expect that.
func (s *Server) Notice() string {
	if s.guard.closed() {
		return errNoToken.Detail
	}
	return ""
}

// Close stops serving, once the pages and listeners that keep up have the final state.
func (s *Server) Close() error {
	s.Log.Close()
	if time.Since(time.Unix(0, s.looked.Load())) < 2*pageRefresh {
		time.Sleep(time.Until(s.Run.State().Since.Add(pageRefresh)))
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.server.Shutdown(ctx) // the slower ones are cut off
	return s.server.Close()
}

func refuse(response http.ResponseWriter, refusal *huma.ErrorModel) {
	if refusal.Status == http.StatusUnauthorized {
		response.Header().Set("WWW-Authenticate", "Bearer")
	}
	response.Header().Set("Content-Type", "application/problem+json")
	response.WriteHeader(refusal.Status)
	_ = json.NewEncoder(response).Encode(refusal) // a client that has gone is no fault
}

// nameCauses puts what huma's validation has found where every error has its cause.
func nameCauses(_ huma.Context, _ string, body any) (any, error) {
	if fault, ok := body.(*huma.ErrorModel); ok && fault.Detail == "validation failed" {
		var causes []string
		for _, cause := range fault.Errors[:min(len(fault.Errors), 8)] {
			causes = append(causes, cause.Location+": "+cause.Message)
		}
		fault.Detail = strings.Join(causes, "; ")
	}
	return body, nil
}

// noRoute stands for the plain text of a mux.
func noRoute(routes *http.ServeMux, request *http.Request) *huma.ErrorModel {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := routes.Handler(&http.Request{Method: method, URL: request.URL}); pattern != "" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return refusal(http.StatusNotFound, "there is no such route: %s/openapi.json lists them", prefix)
	}
	return refusal(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, ", "))
}

// atMost turns away the requests that come while so many are under way.
func (s *Server) atMost(limit int, what string) func(huma.Context, func(huma.Context)) {
	places := make(chan struct{}, limit)
	return func(ctx huma.Context, next func(huma.Context)) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
			next(ctx)
		default:
			ctx.SetHeader("Retry-After", "1")
			_ = huma.WriteErr(s.api, ctx, http.StatusTooManyRequests, fmt.Sprintf("%d %s, which is the limit", limit, what))
		}
	}
}

func operation(method, path, title string) huma.Operation {
	op := huma.Operation{
		Method: method, Path: prefix + path, Summary: title, MaxBodyBytes: maxBodyBytes,
		OperationID: strings.ToLower(method) + strings.NewReplacer("/", "-", "{", "by-", "}", "").Replace(path),
	}
	if method != http.MethodGet {
		op.Security = []map[string][]string{{"token": {}}, {}}
	}
	return op
}

func content(mediaType string, schema *huma.Schema) map[string]*huma.Response {
	return map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}}
}

// handle registers an operation whose answer is one JSON value.
func handle[In, Out any](s *Server, op huma.Operation, answer func(context.Context, *In) (Out, error)) {
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*struct{ Body Out }, error) {
		out, err := answer(ctx, in)
		return &struct{ Body Out }{out}, err
	})
}

func get(path, title string) huma.Operation { return operation(http.MethodGet, path, title) }

// getLarge is for an answer that holds much memory until its client has taken it.
func (s *Server) getLarge(path, title string) huma.Operation {
	op := get(path, title)
	op.Middlewares = huma.Middlewares{s.atMost(maxLarge, "requests of this route are under way")}
	return op
}

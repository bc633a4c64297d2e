package report

import (
	"bytes"
	"crypto/rand"
	"embed"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

//go:embed assets
var assets embed.FS

// policy lets the live page load only what this server gives, and no other page frame it.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// renderEvery bounds what viewers cost, however many there are.
const renderEvery = 900 * time.Millisecond

// A livePage gives all viewers the same rendering.
type livePage struct {
	report *Report
	run    string
	now    func() time.Time

	cake frameCake

	mutex   sync.Mutex
	planes  []*plane // those of the text
	text    []byte
	tag     string
	made    time.Time
	stopped bool // the run had, when the text was made
}

// Handler serves the live page at /, and what it loads beneath that.
func (r *Report) Handler() http.Handler {
	routes, live := http.NewServeMux(), &livePage{report: r, run: rand.Text(), now: time.Now}
	routes.Handle("GET /{$}", live)
	routes.HandleFunc("GET /scans/{id}", live.serveScan)
	routes.HandleFunc("GET /cake", live.serveCake)
	routes.HandleFunc("GET /cells/{plane}", live.serveCell)
	routes.Handle("GET /assets/", http.FileServerFS(assets))
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		response.Header().Set("Content-Security-Policy", policy)
		response.Header().Set("X-Content-Type-Options", "nosniff")
		response.Header().Set("Cache-Control", "no-cache")
		routes.ServeHTTP(response, request)
	})
}

func (l *livePage) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	text, tag, err := l.latest(request.URL.Query().Has("final"))
	if err != nil {
		http.Error(response, err.Error(), http.StatusInternalServerError)
		return
	}
	response.Header().Set("Content-Type", "text/html; charset=utf-8")
	response.Header().Set("ETag", tag)
	http.ServeContent(response, request, "", time.Time{}, bytes.NewReader(text))
}

// serveScan gives the sections of an earlier series' grid, which are none if it has none.
func (l *livePage) serveScan(response http.ResponseWriter, request *http.Request) {
	id, _ := strconv.Atoi(request.PathValue("id")) // no series has the id 0
	text, err := l.scan(id)
	if err != nil {
		http.Error(response, err.Error(), http.StatusInternalServerError)
		return
	}
	response.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = response.Write(text) // a browser that has gone is no fault
}

func (l *livePage) scan(id int) (text []byte, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	p := &page{Script: &scriptData{}}
	wanted := slices.DeleteFunc(slices.Clone(l.report.summary().Series), func(s summary.Series) bool { return s.ID != id || s.Grid == nil })
	if p.Scans, err = l.report.drawScans(wanted, 0); err != nil {
		return nil, err
	}
	return render("scans", p)
}

// latest returns a recent rendering. A viewer that has heard of the stop wants the final one, and has no time to ask again.
func (l *livePage) latest(final bool) (text []byte, tag string, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.now().Sub(l.made) < renderEvery && (!final || l.stopped || l.report.summary().State.State != summary.Stopped) {
		return l.text, l.tag, nil
	}
	// The state comes first, so that a page that says "stopped" has every frame.
	run := l.report.summary()
	s := l.report.snapshot()
	p, err := l.report.gather(&run, &s)
	if err != nil {
		return nil, "", err
	}
	p.Warnings = run.Warnings
	for _, view := range p.Planes {
		view.Live = true
	}
	p.Script = &scriptData{Run: l.run, Series: s.scope(), Searched: s.search.hits.all.count > 0, Best: s.bestFrame(), MeanProfile: s.profile.text()}
	if text, err = render("live.html", p); err != nil {
		return nil, "", err
	}
	l.text, l.tag = text, fmt.Sprintf(`"%x-%x"`, len(text), crc32.ChecksumIEEE(text))
	l.planes, l.made, l.stopped = p.planes, l.now(), run.State.State == summary.Stopped
	return l.text, l.tag, nil
}

package report

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

func fetch(handler http.Handler, path string, headers ...string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	if headers != nil {
		request.Header.Set(headers[0], headers[1])
	}
	handler.ServeHTTP(response, request)
	return response
}

func TestViewersShareOneRenderingButGetTheFinalOneAtOnce(t *testing.T) {
	renderings, now, state := 0, time.Now(), summary.Running
	live := &livePage{now: func() time.Time { return now }, report: New(Options{
		Summary:  func() summary.Summary { return summary.Summary{State: summary.State{State: state}} },
		Describe: func() ([]Fact, []string) { renderings++; return nil, nil },
	})}
	expect := func(path string, want int, text string) {
		t.Helper()
		if expectAll(t, fetch(live, path).Body.String(), "<b>"+text+"</b>"); renderings != want {
			t.Errorf("%d renderings after %s, want %d", renderings, path, want)
		}
	}
	expect("/", 1, "running")
	expect("/", 1, "running")
	expect("/?final", 1, "running")
	now = now.Add(time.Second)
	expect("/", 2, "running")
	state = summary.Stopped
	expect("/?final", 3, "stopped")
	expect("/?final", 3, "stopped")

	tag := fetch(live, "/").Header().Get("ETag")
	now = now.Add(time.Second)
	if status := fetch(live, "/", "If-None-Match", tag).Code; status != http.StatusNotModified {
		t.Errorf("a page that is the same gives %d", status)
	}
}

func TestTheLivePageLoadsOnlyWhatItsHandlerServes(t *testing.T) {
	handler := New(Options{}).Handler()
	page := fetch(handler, "/")
	expectAll(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page.Body.String(), -1)
	for _, link := range links[1:] { // the first is the empty icon
		if !strings.HasPrefix(link[1], "assets/") || fetch(handler, "/"+link[1]).Code != http.StatusOK {
			t.Errorf("%s is not served", link[1])
		}
	}
	if status := fetch(handler, "/other").Code; len(links) < 5 || status != http.StatusNotFound {
		t.Errorf("%d links, and %d for another path", len(links), status)
	}
}

func TestLiveWarningsAreThoseThatHoldNow(t *testing.T) {
	run := summary.Summary{State: summary.State{Warnings: []string{"of now"}}, History: []summary.Note{{Text: "of before"}}}
	r := New(Options{Summary: func() summary.Summary { return run }, Describe: func() ([]Fact, []string) { return nil, []string{"of the run"} }})
	for page, want := range map[string]string{fetch(r.Handler(), "/").Body.String(): "of now", pageOf(t, r): "of the run"} {
		if expectAll(t, page, `<p class="warning">`+want+"<", "<td>of before</td>"); strings.Count(page, `<p class="warning">of`) != 1 {
			t.Errorf("the page has warnings besides that %s", want)
		}
	}
}

func BenchmarkLivePage(b *testing.B) {
	for name, r := range map[string]*Report{"a million frames": millionFrames(), "256 regions": manyRegions(1001)} {
		b.Run(name, func(b *testing.B) {
			var text []byte
			for b.Loop() {
				text, _, _ = (&livePage{report: r, now: time.Now}).latest(false)
			}
			b.ReportMetric(float64(len(text)), "bytes")
		})
	}
}

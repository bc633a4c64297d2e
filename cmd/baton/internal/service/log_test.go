package service

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

// fill adds a series of lines that hardly compress, with an event before every thousandth.
func fill(l *Log, series, frames int) {
	random := rand.New(rand.NewPCG(1, 2))
	for frame := range frames {
		if frame%1000 == 0 {
			l.AddEvent(EventSettings, frame)
		}
		l.AddLine(series, frame, fmt.Appendf(nil, `{"frame":%d,"sum":%d}`, frame, random.Uint64()))
	}
}

func TestALogPagesThroughItsLatestLinesWithinItsLimit(t *testing.T) {
	const frames, limit = 100_000, 1 << 20
	l := NewLog()
	l.limit = limit
	fill(l, 1, 10)
	fill(l, 2, frames)
	if page := l.results(span{1, 1, 0, math.MaxInt32}, 10); !page.Forgotten || len(page.Results) > 0 || l.bytes > limit {
		t.Errorf("the first series has %+v, in %d bytes", page, l.bytes)
	}
	var lines []Line
	for from := new(0); from != nil; {
		page := l.results(span{2, 2, int32(*from), math.MaxInt32}, 7000)
		if page.Forgotten != (*from == 0) {
			t.Errorf("from frame %d, forgotten is %v", *from, page.Forgotten)
		}
		lines, from = append(lines, page.Results...), page.Next
	}
	for i, line := range lines {
		if want := fmt.Sprintf(`{"frame":%d,`, frames-len(lines)+i); !strings.HasPrefix(string(line.RawMessage), want) {
			t.Fatalf("got %s, want %s", line.RawMessage, want)
		}
	}
	if len(lines) < limit/60 {
		t.Errorf("only %d lines are held", len(lines))
	}
}

// overtaking fills the log just after a listener has found its place in it.
type overtaking struct {
	Run
	log *Log
}

func (o overtaking) State() summary.State {
	fill(o.log, 1, 100_000)
	o.log.Close()
	return summary.State{}
}

func TestAListenerThatIsOvertakenIsToldHowManyLinesItMissed(t *testing.T) {
	l := NewLog()
	l.limit = 1 << 20
	fill(l, 1, 5)
	response := deadlined{httptest.NewRecorder()}
	(&Server{Options: Options{Log: l, Run: overtaking{log: l}}}).sendEvents(t.Context(), response, true)
	text := response.Body.String()
	missed := 100_000 - strings.Count(text, "event: result\n")
	if !strings.Contains(text, fmt.Sprintf("event: skipped\ndata: {\"results\":%d}\n\n", missed)) || !strings.Contains(text, fmt.Sprintf(`{"frame":%d,`, missed)) {
		t.Errorf("after missing %d lines:\n%.500s", missed, text)
	}
}

type deadlined struct{ *httptest.ResponseRecorder }

func (deadlined) SetWriteDeadline(time.Time) error { return nil }

func TestPlansQueueWhileFramesArriveLate(t *testing.T) {
	p := Plans{Behind: func() bool { return true }}
	for _, name := range []string{"a", "mistaken", "", "b", "c"} {
		p.put(Plan{Name: name})
	}
	late := time.Now().Add(time.Hour)
	if got := p.Take(late).Name + p.Take(late).Name + p.Take(late).Name + p.Take(late).Name; got != "abc" {
		t.Error(got)
	}
}

func TestASeriesTakesThePlanThatStoodWhenItArrived(t *testing.T) {
	var p Plans
	before := time.Now().Add(-time.Second)
	p.put(Plan{Name: "replaced"})
	p.put(Plan{Name: "first"})
	between := time.Now()
	time.Sleep(time.Millisecond)
	p.put(Plan{Name: "second"})
	if got := fmt.Sprintf("%q", []string{p.Take(before).Name, p.Take(between).Name, p.Take(time.Now()).Name, p.Take(time.Now()).Name}); got != `["" "first" "second" ""]` {
		t.Error(got)
	}
}

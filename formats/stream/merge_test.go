package stream

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// A dealt message is on a connection, and comes no sooner than at. Its name is s1, e1 or 1/0 for
// the start, the end or frame 0 of series 1, or x for a message that is no part of a series.
type dealt struct {
	name       string
	connection int
	at         time.Duration
}

// detectorOf returns the messages of a detector whose series each announce so many frames.
func detectorOf(version int, announced func(series int) int) func(name string) [][]byte {
	return func(name string) [][]byte {
		var series, number int
		_, _ = fmt.Sscanf(strings.TrimLeft(name, "se"), "%d/%d", &series, &number)
		head := func(kind string) string {
			return fmt.Sprintf(`{"htype":%q,"series":%d,"frame":%d}`, kind, series, number)
		}
		switch {
		case name == "x":
			return v2("calibration", 0)
		case name[0] == 's' && version == 1:
			return texts(head("dheader-1.0"), fmt.Sprintf(`{"nimages":%d}`, announced(series)))
		case name[0] == 's':
			return startOf(series, announced(series), fields{"channels": []string{channelV1}})
		case name[0] == 'e' && version == 1:
			return texts(head("dseries_end-1.0"))
		case name[0] == 'e':
			return endOf(series)
		case version == 1:
			return texts(head("dimage-1.0"), `{"type":"uint8","shape":[101,43]}`, string(ramp(number, 1)))
		}
		return imageWith(series, number, fields{channelV1: grid(64, ramp(number, 1))})
	}
}

// A merging is a receiver with no sockets and no clock.
type merging struct {
	*feeder
	merge merge

	// order has the names of the messages that have passed, and passed when each last did.
	order  []string
	passed map[string]time.Duration
}

func newMerging(connections int) *merging {
	return &merging{
		feeder: newFeeder(Options{Backlog: DefaultBacklog, Timeout: time.Hour}), merge: newMerge(connections), passed: map[string]time.Duration{},
	}
}

// play runs until every message has passed.
func (m *merging) play(t *testing.T, message func(name string) [][]byte, all []dealt) {
	t.Helper()
	wires, names := make([][]dealt, len(m.merge.lanes)), map[*incoming]string{}
	for _, d := range all {
		wires[d.connection] = append(wires[d.connection], d)
	}
	for left := len(all); left > 0; {
		if r := m.merge.take(m.open, m.listened, false); r != nil {
			m.order, m.passed[names[r]], left = append(m.order, names[r]), m.listened, left-1
			m.accept(r)
			m.tick(0)
			continue
		}
		step := heartbeat
		for i, wire := range wires {
			if len(wire) > 0 && wire[0].at <= m.listened && !m.merge.full(m.merge.lanes[i]) {
				m.unfreed++
				r := m.read(message(wire[0].name), func() { m.unfreed-- }, time.Time{})
				m.merge.put(i, r)
				names[r], wires[i], step = wire[0].name, wire[1:], 0
			}
		}
		m.merge.quiet = step > 0
		if m.listened += step; m.listened > time.Hour {
			t.Fatalf("it waits for ever, after %v", m.order)
		}
	}
}

// results gives a word for each frame: SERIES/FRAME, with a minus if it is missing.
func (m *merging) results(t *testing.T) string {
	t.Helper()
	m.finish(io.EOF)
	var words []string
	for _, batch := range m.batches(1 << 20) {
		for _, line := range describe(batch) {
			name, fate, _ := strings.Cut(strings.Replace(line, "/default", "", 1), " ")
			if _, number, _ := strings.Cut(name, "/"); fate == "missing" {
				name = "-" + name
			} else if fate != "uint8 "+number {
				t.Errorf("%s has another's pixels", line)
			}
			words = append(words, name)
		}
	}
	if m.unfreed != 0 {
		t.Errorf("%d messages were never freed", m.unfreed)
	}
	return strings.Join(words, " ")
}

// inTurn deals out messages as a detector does. A name such as 1/0@2s says when it comes, and @2s alone when all that follow do.
func inTurn(connections int, script string) (all []dealt, names []string) {
	var from time.Duration
	for word := range strings.FieldsSeq(script) {
		name, when, _ := strings.Cut(word, "@")
		at, _ := time.ParseDuration(when)
		if name == "" {
			from = at
			continue
		}
		all, names = append(all, dealt{name, len(all) % connections, max(at, from)}), append(names, name)
	}
	return all, names
}

func framesOf(series, first, end int) (script string) {
	for number := first; number < end; number++ {
		script += fmt.Sprintf("%d/%d ", series, number)
	}
	return script
}

func TestMessagesThatOvertakeAreBackInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		sent, want string
		strays     int64
	}{
		"images overtake the start":      {"s1@4s 1/0 1/1 1/2 e1", "1/0 1/1 1/2", 0},
		"the end overtakes images":       {"s1 1/0@4s 1/1 1/2@2s e1", "1/0 1/1 1/2", 0},
		"a series overtakes the last":    {"s1 1/0 1/1 1/2@3s e1@4s s2 2/0 2/1 2/2 e2", "1/0 1/1 1/2 2/0 2/1 2/2", 0},
		"a series overtakes a whole one": {"s1 e1 s2@4s e2@4s s3 3/0 e3", "-1/0 -1/1 -1/2 -2/0 -2/1 -2/2 3/0 -3/1 -3/2", 0},
		"the first series is overtaken":  {"s1@200ms e1@200ms s2 2/0 e2", "-1/0 -1/1 -1/2 2/0 -2/1 -2/2", 0},
		"an abort overtakes an image":    {"s1 1/0 1/1@4s e1", "1/0 1/1 -1/2", 0},
		"a frame is lost":                {"s1 1/0@3s 1/2 e1", "1/0 -1/1 1/2", 0},
		"a start is lost":                {"1/0 1/1@2s e1 s2 2/0 2/1 2/2 e2", "2/0 2/1 2/2", 3},
		"an end is lost":                 {"s1 1/0 1/1@3s s2 2/0 2/1 2/2 e2", "1/0 1/1 -1/2 2/0 2/1 2/2", 0},
		"a series runs on":               {"s1 1/0 1/1 1/2 1/3@40ms 1/4@3s e1", "1/0 1/1 1/2 1/3 1/4", 0},
		"a number is used again":         {"s1 1/0 1/1 1/2 e1 s1@2s 1/0 1/1 1/2@3s", "1/0 1/1 1/2 1/0 1/1 1/2", 0},
		"the numbers begin again":        {"s8 8/0 @1s 8/1@2s s1@3s 1/0 1/1 1/2 e1", "8/0 8/1 -8/2 1/0 1/1 1/2", 0},
		"a calibration follows a start":  {"s1@2s x 1/0@2100ms 1/1 1/2 e1", "1/0 1/1 1/2", 0},
	} {
		for version := 1; version <= 2; version++ {
			for _, connections := range []int{1, 2, 3, 8} {
				m := newMerging(connections)
				all, sent := inTurn(connections, c.sent)
				m.play(t, detectorOf(version, func(int) int { return 3 }), all)
				if got := m.results(t); got != c.want || !slices.Equal(m.order, sent) || m.strays.Load() != c.strays {
					t.Errorf("%s, V%d on %d: passed %v, which gave %s and %d strays", name, version, connections, m.order, got, m.strays.Load())
				}
			}
		}
	}
}

func TestMessagesInTurnDoNotWaitAndOthersNotForLong(t *testing.T) {
	m := newMerging(8)
	all, _ := inTurn(8, "s1 @1s 1/0 1/1 1/2 e1 @2s s2 2/0 2/2 e2 @10s s3 "+framesOf(3, 1, 8*lookahead+1))
	m.play(t, detectorOf(2, func(series int) int { return []int{0, 3, 3, 100}[series] }), all)
	for name, want := range map[string]time.Duration{
		"s1": firstStartWait, "1/2": time.Second, "e1": time.Second + lastEndWait, "2/0": 2 * time.Second, "e2": 2*time.Second + overtakenWait,
		"3/1": 10 * time.Second, // every lane is full, so frame 0 is lost
	} {
		if m.passed[name] != want {
			t.Errorf("%s passed at %v, want %v", name, m.passed[name], want)
		}
	}
}

func TestAConnectionMayLagForAnyTimeWhileItGivesMessages(t *testing.T) {
	all, sent := inTurn(1, "s1 "+framesOf(1, 0, 50)+"e1")
	for i := range all {
		all[i].at = time.Duration(i) * time.Second
	}
	all[len(all)-1] = dealt{name: "e1", connection: 1}
	m := newMerging(2)
	if m.play(t, detectorOf(2, func(int) int { return 50 }), all); !slices.Equal(m.order, sent) {
		t.Errorf("passed %v", m.order)
	}
}

func TestAConnectionThatStallsCostsOneWaitAndOnlyItsOwnFrames(t *testing.T) {
	all, _ := inTurn(3, "s1 "+framesOf(1, 0, 90)+"e1 @20s s2 "+framesOf(2, 0, 90)+"e2")
	var want []string
	for i, d := range all {
		stalled := d.connection == 2 && d.name[0] == '1'
		if stalled {
			all[i].at, d.name = 20*time.Second, "-"+d.name
		}
		if strings.Contains(d.name, "/") {
			want = append(want, d.name)
		}
	}
	m := newMerging(3)
	m.play(t, detectorOf(1, func(int) int { return 90 }), all)
	if got := m.results(t); got != strings.Join(want, " ") || m.passed["1/60"] != overtakenWait {
		t.Errorf("frame 60 passed at %v, and the results are %s", m.passed["1/60"], got)
	}
}

func TestAWrongNumberDoesNotHoldUpItsConnection(t *testing.T) {
	for _, wrong := range []string{"1/90", "1/2", "1/4000000000", "77/20", "0/20"} {
		all, _ := inTurn(4, "s1 "+framesOf(1, 0, 20)+wrong+" "+framesOf(1, 21, 100)+"e1")
		m := newMerging(4)
		m.play(t, detectorOf(1, func(int) int { return 100 }), all)
		if got, want := m.results(t)+" ", framesOf(1, 0, 20)+"-1/20 "+framesOf(1, 21, 100); got != want || m.strays.Load() != 1 {
			t.Errorf("%s gave %d strays, and %s", wrong, m.strays.Load(), got)
		}
	}
}

func TestAMessageOfNoSeriesDoesNotHurryTheEndBeforeIt(t *testing.T) {
	m := newMerging(2)
	all, _ := inTurn(2, "s1 1/0@3s e1 x x")
	m.play(t, detectorOf(2, func(int) int { return 1 }), all)
	if got := m.results(t); got != "1/0" {
		t.Errorf("got %s, since %v passed", got, m.order)
	}
}

func TestARestartedDetectorsFramesAreNotThoseOfItsLastSeries(t *testing.T) {
	m, message := newMerging(4), detectorOf(1, func(int) int { return 2 })
	all, _ := inTurn(4, "s1")
	m.play(t, message, all)
	m.merge.restart()
	all, _ = inTurn(4, "s1@3s 1/0 1/1 e1")
	m.play(t, message, all)
	if got := m.results(t); got != "-1/0 -1/1 1/0 1/1" {
		t.Errorf("got %s", got)
	}
}

// randomSeries returns what is sent of a series, how many frames it announces, and its results.
func randomSeries(random *rand.Rand, series int) (sent []string, announced int, results []string, strays int64) {
	rarely := func() bool { return random.IntN(6) == 0 }
	count := random.IntN([]int{3, 60}[random.IntN(2)])
	announced, started, lossy := count, !rarely(), rarely()
	if rarely() { // aborted
		announced += 1 + random.IntN(5)
	}
	if started {
		sent = append(sent, fmt.Sprint("s", series))
	}
	for number := range announced {
		name := fmt.Sprintf("%d/%d", series, number)
		if number >= count || lossy && rarely() {
			results = append(results, "-"+name)
		} else {
			sent, results = append(sent, name), append(results, name)
		}
	}
	if !lossy && announced == count && rarely() {
		announced = 0 // of unknown length
	}
	if !rarely() {
		sent = append(sent, fmt.Sprint("e", series))
	}
	if !started {
		return sent, announced, nil, int64(len(sent))
	}
	return sent, announced, results, 0
}

func TestAnyDealingAndDelaysGiveWhatOneConnectionWould(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 19))
		// The first and last series are empty, so that the others have a series before and after them.
		sent, announced := []string{"s1", "e1"}, map[int]int{}
		var want []string
		var strays int64
		for series := 2; series < 12; series += 1 + random.IntN(4)/3 {
			some, count, results, stray := randomSeries(random, series)
			sent, announced[series], want, strays = append(sent, some...), count, append(want, results...), strays+stray
		}
		sent = append(sent, "s20", "e20")

		connections, period := 2+random.IntN(11), []time.Duration{0, time.Millisecond, 300 * time.Millisecond}[random.IntN(3)]
		uneven, slow := random.IntN(3) == 0, 1+random.IntN(20)
		all := make([]dealt, len(sent))
		for i, name := range sent {
			all[i] = dealt{name, i % connections, time.Duration(i) * period}
			if uneven && i > 0 { // as when the detector's queues for some are full
				all[i].connection = cmp.Or(random.IntN(2)*random.IntN(connections), all[i-1].connection)
			}
			if i > 0 && random.IntN(slow) == 0 {
				all[i].at += time.Duration(random.Int64N(int64(overtakenWait - 2*heartbeat)))
			}
		}
		m := newMerging(connections)
		m.play(t, detectorOf(1+int(seed%2), func(series int) int { return announced[series] }), all)
		if got := m.results(t); got != strings.Join(want, " ") || !slices.Equal(m.order, sent) || m.strays.Load() != strays {
			t.Fatalf("seed %d: sent\n%v\npassed\n%v\nwith %d strays, not %d, and the results\n%s", seed, all, m.order, m.strays.Load(), strays, got)
		}
	}
}

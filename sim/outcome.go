package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/internal/trace"
	"github.com/pixelbaton/baton/messages"
)

// A Tally counts what happened in some runs.
type Tally struct {
	// Faults counts the faults injected, Messages each type of message, and Paths each path of the protocol.
	Faults, Messages, Paths map[string]int
}

func newTally() Tally {
	return Tally{Faults: map[string]int{}, Messages: map[string]int{}, Paths: map[string]int{}}
}

func (t Tally) add(other Tally) {
	for _, pair := range [][2]map[string]int{{t.Faults, other.Faults}, {t.Messages, other.Messages}, {t.Paths, other.Paths}} {
		for name, count := range pair[1] {
			pair[0][name] += count
		}
	}
}

// An Outcome is what one simulated run came to.
type Outcome struct {
	// Err is the first breach that a checker saw.
	Err error
	Tally

	// lines is kept only if recording, and not once the program is closing.
	lines              []line
	recording, closing bool
}

// A line is a message, or with no receiver a remark.
type line struct{ from, to, text string }

func (o *Outcome) note(who, text string) {
	if o.recording {
		o.lines = append(o.lines, line{from: who, text: text})
	}
}

func (o *Outcome) record(t *trial, from, to string, message any) {
	name := trace.MessageName(message)
	o.Messages[name]++
	o.countPaths(message)
	if o.recording && !o.closing {
		if detail, ok := t.describe(message); ok {
			o.lines = append(o.lines, line{from, to, strings.TrimSpace(name + " " + detail)})
		}
	}
}

func (o *Outcome) countPaths(message any) {
	count := func(path string, taken bool) {
		if taken {
			o.Paths[path]++
		}
	}
	switch m := message.(type) {
	case *messages.Denied:
		o.Paths["denied: "+m.Cause.Reason.String()]++
	case *messages.Acquire:
		count("host write", slices.ContainsFunc(m.Needs, func(n messages.Need) bool { return n.Replaces != messages.Key{} }))
	case *messages.Granted:
		count("upload", len(m.Uploads) > 0)
		count("peer copy", slices.ContainsFunc(m.Uploads, func(u messages.Upload) bool { return !u.From.OnHost() }))
	case *messages.Copied:
		count("fetch or spill", m.Err == nil)
		count("fetch failed", m.Err != nil)
	case *messages.Settle:
		count("discard", !m.Publish)
	case *messages.Processed:
		r := &m.Report
		if r.Fallback != nil {
			o.Paths["fallback: "+r.Fallback.Reason.String()]++
		}
		count("tiled on several gpus", len(r.Helpers) > 0)
		count("chain", m.Chained != nil)
		count("chain undone", m.Unchained)
		count("state kept", m.State > 0)
		count("recompute", m.Lost != messages.Key{})
		count("made meanwhile by another run", r.Cached)
		if where := strings.TrimRight(r.Device, "0123456789"); where != "" && !r.Cached {
			count("whole on "+where, r.Tiles == 0)
			count("tiled on "+where, r.Tiles > 0)
		}
	case *messages.Deliver:
		count("run failed", m.Err != nil)
		count("several outputs lent", len(m.Loans) > 1)
		count("end of a series", m.EndsSeries && m.Measures != nil)
		count("new settings", m.Version > 0)
		count("some frames selected", slices.ContainsFunc(m.Measures, func(m messages.Measure) bool { return m.Frames != nil }))
		count("lent on a gpu", m.Lease.Device != messages.Host)
	}
}

// Trace returns the run's messages, a line each, without those that only acknowledge.
func (o *Outcome) Trace() string {
	var text strings.Builder
	for _, l := range o.lines {
		if l.to == "" {
			fmt.Fprintf(&text, "%s: %s\n", l.from, l.text)
		} else {
			fmt.Fprintf(&text, "%s → %s: %s\n", l.from, l.to, l.text)
		}
	}
	return text.String()
}

// Diagram returns the trace as a Mermaid sequence diagram.
func (o *Outcome) Diagram() string {
	name, words := strings.NewReplacer(".", "_"), strings.NewReplacer(";", ",", "#", "")
	var text strings.Builder
	text.WriteString("sequenceDiagram\n")
	for _, l := range o.lines {
		if l.to == "" {
			fmt.Fprintf(&text, "    Note over %s: %s\n", name.Replace(l.from), words.Replace(l.text))
		} else {
			fmt.Fprintf(&text, "    %s->>%s: %s\n", name.Replace(l.from), name.Replace(l.to), words.Replace(l.text))
		}
	}
	return text.String()
}

// describe gives the gist of a message, and false for one that a trace leaves out.
func (t *trial) describe(message any) (string, bool) {
	switch m := message.(type) {
	case *actors.Process:
		return fmt.Sprintf("%v %s on %s", m.Run, m.Stage.Name, t.drivers[m.Device].info.Name), true
	case *messages.Acquire:
		return fmt.Sprint(m.Run, t.describeNeeds(m.Needs)), true
	case *messages.Granted:
		return fmt.Sprint(m.Run) + counted(", uploads ", len(m.Uploads)), true
	case *messages.Denied:
		return fmt.Sprintf("%v %v", m.Run, m.Cause), true
	case *messages.Alloc:
		return fmt.Sprint(m.Bytes), true
	case *messages.Free:
		return fmt.Sprint(m.Memory.Size), true
	case *messages.Copy:
		return fmt.Sprint(m.Transfer.RowBytes), true
	case *messages.Submit:
		return describeWork(m), true
	case *messages.Failed:
		return fmt.Sprintf("%v %v", m.Run, m.Cause), true
	case *messages.Settle:
		return fmt.Sprint(m.Run, map[bool]string{true: " publish", false: " discard"}[m.Publish]), true
	case *messages.Processed:
		return describeStep(m), true
	case *messages.Deliver:
		return describeResult(m), true
	case *messages.DeviceOut:
		return m.Cause.Error(), true
	case *actors.Crashed:
		return fmt.Sprintf("%v %v", m.Run, m.Err), true
	case *protocol.Call:
		return fmt.Sprint(m.Run, map[bool]string{true: " to plan", false: " to read"}[m.Leases == nil]), true
	case *protocol.Reconfigured:
		return fmt.Sprint(m.Version), true
	case *protocol.Reconfigure, *messages.Cached, *messages.Completed, *messages.Lookup, *messages.Fill, *messages.Kill, *messages.Killed, *messages.Abort,
		*messages.Drain, *messages.EndRun, *messages.Pin, *messages.Unpin, *messages.SetBudget:
		return "", true
	}
	return "", false
}

func counted(label string, n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(label, n)
}

func (t *trial) describeNeeds(needs []messages.Need) string {
	var text strings.Builder
	for _, need := range needs {
		fmt.Fprintf(&text, " %v@%s", need.Kind, t.drivers[need.Device].info.Name)
		text.WriteString(counted(":", int(need.Bytes)))
	}
	return text.String()
}

func describeWork(m *messages.Submit) string {
	text := m.Run.String()
	for _, launch := range m.Work.Launches {
		text += " " + launch.Kernel.Name
	}
	return text + counted(", readbacks ", len(m.Work.Readbacks))
}

func describeStep(m *messages.Processed) string {
	r := &m.Report
	text := fmt.Sprintf("%v %s", m.Run, r.Node)
	switch {
	case m.Err != nil:
		return fmt.Sprintf("%v fails: %v", m.Run, m.Err)
	case m.Lost != messages.Key{}:
		text += " lost its input"
	case r.Cached:
		text += " was cached"
	default:
		text += fmt.Sprintf(" made %v on %s", r.Output, r.Device) + counted(", tiles ", r.Tiles) + counted(", helpers ", len(r.Helpers))
	}
	for _, later := range m.Chained {
		text += ", with " + later.Report.Node
	}
	if r.Fallback != nil {
		text += fmt.Sprintf(", notice: %v", r.Fallback)
	}
	return text
}

func describeResult(m *messages.Deliver) string {
	if m.Err != nil {
		return fmt.Sprintf("%v fails: %v", m.Run, m.Err)
	}
	text := m.Run.String() + counted(", settings ", m.Version)
	if m.EndsSeries {
		text += " ends a series"
	}
	for _, measure := range m.Measures {
		if measure.Frames != nil {
			text += fmt.Sprintf(", %s of frames %v", measure.Node, measure.Frames)
		}
	}
	for _, loan := range m.Loans {
		if loan.Name != "" {
			text += ", lends " + loan.Name
		}
	}
	return text
}

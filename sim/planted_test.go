//go:build planted

package sim

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each bug is one change to the production source, made only in the compiler's overlay.
var planted = []struct{ name, file, right, wrong string }{
	{"leases return before the drain", "actors/step.go", "case s.inFlight > 0:", "case s.inFlight > 0 && s.failure == nil:"},
	{"an abort does not drain the devices", "actors/run.go", "case *messages.Aborted:\n\t\tr.drain()", "case *messages.Aborted:\n\t\tr.end()"},
	{"a step goes on and publishes after its abort", "actors/module.go", "delete(a.steps, run)\n\t\ta.out.Send", "a.out.Send"},
	{"an abort takes the buffer from the source", "actors/run.go", "case preparing, filling, planning,", "case preparing, planning,"},
	{"a drain leaves work in the backlog", "devices/actor.go", "func(t task) bool { return t.belongsTo(m.Run) })\n\tfor", "func(task) bool { return false })\n\tfor"},
	{"a host write leaves device copies valid", "cachemgr/entry.go", "state: stale}", "state: map[bool]state{true: stale, false: valid}[onHost]}"},
	{"a failed readback counts as valid", "cachemgr/fetch.go", "l.giveBack(f.to, m.Err == nil)", "l.giveBack(f.to, true)"},
	{"a discarded output counts as valid", "cachemgr/lease.go", "case c.state == filling && !written:", "case c.state == filling && !written && held.upload:"},
	{"a failed upload counts as valid", "cachemgr/lease.go", "case c.state == filling && !written:", "case c.state == filling && !written && !held.upload:"},
	{"a flush frees a borrowed copy", "cachemgr/entry.go", "if b := c.detach(); c.leases == 0 {", "if b := c.detach(); c.leases <= 1 {"},
	{"a flush drops a last copy on the host", "cachemgr/flush.go", "onGPU && c.entry.copies[messages.Host].is(valid)", "(onGPU || !onGPU) && c.entry.copies[messages.Host].is(valid)"},
	{"nothing is ever spilled", "cachemgr/flush.go", "l.fetch(c.entry, q)", "_ = q"},
	{"a pinned buffer is freed", "cachemgr/buffer.go", "if len(b.pins) > 0 {", "if len(b.pins) > 1 {"},
	{"the budget ignores buffers that are being unpinned", "cachemgr/flush.go", "return p.used+w.fresh <= p.Budget", "return p.used-p.freeing+w.fresh <= p.Budget"},
	{"admission reserves nothing", "cachemgr/admission.go", "l.reserved+l.lasting+host.kept+q.Reserve >", "l.lasting+host.kept+q.Reserve >"},
	{"an ended run keeps its entries", "cachemgr/admission.go", "for len(r.retained) > 0 {", "for len(r.retained) > 1 {"},
	{"a second maker does not wait for the first", "cachemgr/request.go", "case making:\n\t\treturn false", "case making:"},
	{"tiles do not wait for their table", "actors/step.go", "|| !slices.ContainsFunc(s.uploads, goesTo(t.device)) {", "|| true {"},
	{"a key leaves out the region", "actors/keys.go", "stage.Output.Region))", "0))"},
	{"an ordered step does not wait for older runs", "actors/turn.go", "!older.over && ", "false && "},
	{"a recomputed step starts from a later state", "actors/plan.go", "made.oldState = t.module, t.from;", "made.oldState = t.module, r.job.states[r.stateName(position, t.module)];"},
	{"an overflowing list is cut short", "actors/read.go", "return !r.Rejected && r.Capacity <= p.plan.Capacity", "return !r.Rejected"},
	{"a chain keeps inside what the caller borrows", "actors/plan.go", "!r.isLent(p.position) && ", ""},
	{"a reused route keeps the keys of its first run", "actors/recipe.go", "a.needs[i].Key = portKey(r.nodes[outlet.Step].key, outlet.Port)", "_ = outlet"},
	{"a reused plan keeps the index of its first batch", "actors/work.go", "if slot.Index {", "if false {"},
	{"a route is reused on another device", "actors/recipe.go", "device: r.device, chain: r.chains,", "chain: r.chains,"},
	{"a selected step runs before its condition is known", "actors/plan.go", "|| !r.selected(i) ", ""},
	{"a state is not copied to the host", "actors/route.go", "|| slot.Role == modules.RoleNewState && t.keepsState() {", "{"},
	{"a series ends before its last frames", "actors/series.go", "return !r.isNext(position) })", "return false })"},
	{"a running stream keeps its old settings", "actors/reconfigure.go", "if setups[i] != nil {", "if setups[i] != nil && false {"},
	{"no job passes one that waits for its consumer", "cachemgr/admission.go", "if l.working > 0 {", "if l.reserved > 0 {"},
}

// TestFirstFailure is what runs on each spoilt source. It is TestSeeds with no shrinking.
func TestFirstFailure(t *testing.T) {
	s := New()
	for seed := range uint64(*runs) {
		if err := s.run(Draw(seed), false).Err; err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// TestPlantedBugs shows that the simulator can fail: go test -tags planted -run Planted ./sim
func TestPlantedBugs(t *testing.T) {
	for _, bug := range planted {
		t.Run(bug.name, func(t *testing.T) {
			path, _ := filepath.Abs(filepath.Join("..", bug.file))
			source, err := os.ReadFile(path)
			if err != nil || strings.Count(string(source), bug.right) != 1 {
				t.Fatalf("%s does not hold %q exactly once: %v", bug.file, bug.right, err)
			}
			spoilt, overlay := filepath.Join(t.TempDir(), "spoilt.go"), filepath.Join(t.TempDir(), "overlay.json")
			mapping, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: spoilt}})
			for name, text := range map[string]string{spoilt: strings.Replace(string(source), bug.right, bug.wrong, 1), overlay: string(mapping)} {
				if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-tags=planted", "-vet=off", "-timeout=1m", "-ldflags=-s -w", "-overlay", overlay, "-run", "^TestFirstFailure$").CombinedOutput()
			_, finding, caught := strings.Cut(string(output), ": seed ")
			if !caught {
				t.Fatalf("no seed caught it:\n%s", output)
			}
			finding, _, _ = strings.Cut(finding, "\n")
			t.Log("seed", finding)
		})
	}
}

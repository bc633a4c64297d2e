package sim

import (
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestRules plays each scenario file, and compares its trace with the one recorded there, which
// -rewrite regenerates. The rule itself is stated by hand: "# shows:" gives texts that must appear
// in that order, and "# never:" texts that must not.
func TestRules(t *testing.T) {
	s := New()
	datadriven.Walk(t, "testdata/rules", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, data *datadriven.TestData) string {
			scenario, err := ParseScenario([]byte(data.Input))
			if err != nil {
				t.Fatal(err)
			}
			outcome := s.Run(scenario)
			if outcome.Err != nil {
				t.Error(outcome.Err)
			}
			checkClaims(t, data.Input, outcome.Trace())
			for order := range int64(20) {
				scenario.script.Order = order + 1
				if err := s.run(scenario, false).Err; err != nil {
					t.Errorf("with order = %d: %v", scenario.script.Order, err)
				}
			}
			return outcome.Trace()
		})
	})
}

func checkClaims(t *testing.T, scenario, trace string) {
	claims := 0
	for line := range strings.Lines(scenario) {
		for prefix, want := range map[string]bool{"# shows: ": true, "# never: ": false} {
			if claim, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
				if claims++; inOrder(trace, strings.Split(claim, " ... ")) != want {
					t.Errorf("not so: %s%s", line, trace)
				}
			}
		}
	}
	if claims == 0 {
		t.Error("the scenario claims nothing")
	}
}

func inOrder(text string, parts []string) (found bool) {
	for _, part := range parts {
		if _, text, found = strings.Cut(text, part); !found {
			break
		}
	}
	return found
}

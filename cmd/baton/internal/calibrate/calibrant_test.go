package calibrate

import (
	"encoding/json"
	"math"
	"os"
	"testing"
)

// recordedSpacings are pyFAI's, from scripts/record-spacings.
func recordedSpacings(t *testing.T) map[string][]float64 {
	var recorded struct{ Spacings map[string][]float64 }
	text, err := os.ReadFile("testdata/spacings.json")
	if err == nil {
		err = json.Unmarshal(text, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return recorded.Spacings
}

func named(t *testing.T, name string) (c Calibrant) {
	if err := c.UnmarshalText([]byte(name)); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheSpacingsAreThoseOfPyFAI(t *testing.T) {
	recorded := recordedSpacings(t)
	for _, calibrant := range calibrants {
		got, want := calibrant.spacings(), recorded[calibrant.Name]
		if len(want) < 49 || len(got) < len(want) {
			t.Fatalf("%s has %d spacings, and %d are recorded", calibrant.Name, len(got), len(want))
		}
		for i := range want {
			if math.Abs(got[i]/want[i]-1) > 1e-7 {
				t.Errorf("%s: spacing %d is %v, want %v", calibrant.Name, i, got[i], want[i])
			}
		}
	}
}

func TestCalibrantsAreKnownAsPeopleSpellThem(t *testing.T) {
	for spelt, want := range map[string]string{
		"ceo2": "CeO2", "CeO₂": "CeO2", "Ceria": "CeO2", "LAB6": "LaB6", "LaB6_SRM660c": "LaB6", " silicon ": "Si", "AgBeh": "AgBh", "Silver behenate": "AgBh",
	} {
		if got := named(t, spelt).Name; got != want {
			t.Errorf("%q is %s, want %s", spelt, got, want)
		}
	}
	for _, spelt := range []string{"", "Al2O3", "LaB6_SRM660a"} {
		if new(Calibrant).UnmarshalText([]byte(spelt)) == nil {
			t.Errorf("%q is taken", spelt)
		}
	}
}

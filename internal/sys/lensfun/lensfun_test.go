package lensfun

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pixelbaton/baton/internal/sys/library"
)

// TestMain has Lensfun read testdata's files in place of the user's own.
func TestMain(m *testing.M) {
	home, err := filepath.Abs("testdata/home")
	if err = errors.Join(err, os.Setenv("XDG_DATA_HOME", home)); err != nil {
		panic(err)
	}
	m.Run()
}

func loaded(t testing.TB) *database {
	t.Helper()
	db, err := load()
	if errors.Is(err, library.ErrMissing) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func mustFind(t testing.TB, shot Shot) *Correction {
	t.Helper()
	loaded(t)
	c, err := Find(shot)
	if err != nil {
		t.Fatalf("%+v: %v", shot, err)
	}
	return c
}

var kit = Shot{Make: "Canon", Model: "EOS 550D", Lens: "EF-S18-55mm f/3.5-5.6 IS II", FocalLength: 18, Aperture: 3.5, Width: 5184, Height: 3456}

func TestNothingIsPrinted(t *testing.T) {
	if os.Getenv("BATON_TEST_CHILD") != "" {
		mustFind(t, Shot{Make: "Testing", Model: "Full", Lens: "Mixed 20-40mm f/4", FocalLength: 30, Width: 600, Height: 400})
		return
	}
	loaded(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNothingIsPrinted$")
	child.Env = append(os.Environ(), "BATON_TEST_CHILD=1", "LC_ALL=de_DE.UTF-8", "LANGUAGE=de")
	var printed strings.Builder
	child.Stderr = &printed
	if output, err := child.Output(); err != nil || printed.Len() > 0 {
		t.Errorf("%v: %s%s", err, output, &printed)
	}
}

func TestAnswersAreSharedAndBounded(t *testing.T) {
	loaded(t)
	var found [4]*Correction
	var group sync.WaitGroup
	for i := range found {
		group.Go(func() {
			shot := kit
			shot.Aperture = math.NaN() // which equals nothing, and so could not be looked up
			found[i], _ = Find(shot)
		})
	}
	group.Wait()
	if found[0] == nil || found != [4]*Correction{found[0], found[0], found[0], found[0]} {
		t.Errorf("one shot gave %v", found)
	}
	for width := range 2 * maxRemembered {
		if _, err := Find(Shot{Width: width, Height: 1}); err == nil {
			t.Fatal("a shot with no camera has a correction")
		}
		if len(remembered.answers) > maxRemembered {
			t.Fatalf("%d shots are remembered", len(remembered.answers))
		}
	}
}

func TestAnOverlongNameIsRefused(t *testing.T) {
	shot := kit
	shot.Lens += strings.Repeat(" ", maxName)
	if _, err := Find(shot); !errors.Is(err, ErrUnknown) || len(err.Error()) > 120 {
		t.Error(err)
	}
}

func BenchmarkNewShot(b *testing.B) {
	shot := kit
	mustFind(b, shot)
	for b.Loop() {
		shot.Width++
		mustFind(b, shot)
	}
}

func BenchmarkSourceAndGain(b *testing.B) {
	c := mustFind(b, kit)
	for b.Loop() {
		green := c.Source(100, 200)[1]
		c.Gain(green[0], green[1])
	}
}

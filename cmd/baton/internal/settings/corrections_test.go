package settings_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func firstOf(m *pixelmap.Map) float32 { return kernels.View[float32](m.Table().Bytes())[0] }

func TestADarkIsReadAnewOnlyIfItIsNamedWithoutTheDigest(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	write(t, elsewhere, "dark.npy", npy(1, 1))
	dark, err := pixelmap.Read(filepath.Join(elsewhere, "dark.npy"))
	if err != nil {
		t.Fatal(err)
	}
	given := detector.Corrections{Dark: dark}
	s := settings.Set{Graph: []modules.Module{
		detector.Preprocess{}, hidden{detector.Profile{Corrections: given}}, detector.Regions{Regions: []detector.Region{detector.Ring(3, 4)}, Corrections: given},
	}}
	checkDocument(t, s)
	if s = patch(t, s, root, `{"regions":{"corrections":{"monitor":"2"}}}`); module[detector.Regions](s).Corrections.Dark != dark {
		t.Error("a patch of the monitor changed the dark")
	}
	if text := refusal(t, s, root, `{"regions":{"corrections":{"dark":`+encode(t, dark.Name())+`}}}`, "regions.corrections.dark"); !strings.Contains(text, "repeat the digest") {
		t.Errorf("got %s", text)
	}

	for _, level := range []byte{2, 3} {
		write(t, root, "dark.npy", npy(level, level))
		digest := at(s.Document(), "regions.digest")
		s = patch(t, s, root, `{"regions":{"corrections":{"dark":"dark.npy"}}}`)
		if own, followed := module[detector.Regions](s).Corrections, module[hidden](s).Corrections; firstOf(own.Dark) != float32(level) || followed != own {
			t.Errorf("with a dark of %d, the corrections are %v and %v", level, own, followed)
		}
		if path, _ := module[detector.Regions](s).Corrections.Dark.Path(); path != filepath.Join(root, "dark.npy") || at(s.Document(), "regions.digest") == digest {
			t.Errorf("the dark is %s, and the digest was %v before", path, digest)
		}
	}
	refusal(t, s, root, `{"regions":{"corrections":{"flat":"dark.npy","monitor":"-1"}}}`, "regions.corrections.monitor")
	if s = patch(t, s, "", `{"regions":{"corrections":null}}`); module[hidden](s).Corrections != (detector.Corrections{}) {
		t.Errorf("null left %+v", s)
	}
}

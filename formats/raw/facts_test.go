package raw_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
	"github.com/pixelbaton/baton/messages"
)

func TestReadFactsGivesThoseOfLoadWithoutThePixels(t *testing.T) {
	artist := strings.Repeat("Long", 30)
	path := write(t, dngtest.DNG{Width: 400, Height: 300, Pattern: "RGGB", More: ifd.Directory{
		315: ifd.Text(artist), 33432: ifd.Text("Mine"),
		34665: ifd.Child(ifd.Directory{36867: ifd.Text("2020:02:29 01:02:03"), 36868: ifd.Text("2021:01:01 00:00:00")}),
	}})
	_, meta := load(t, path)
	if f := meta.Facts; f.Artist != artist || f.Copyright != "Mine" || f.Taken != time.Date(2020, 2, 29, 1, 2, 3, 0, time.UTC) || f.Other == "" {
		t.Errorf("got %+v", f)
	}
	if facts, err := raw.ReadFacts(edited(t, path, func(file []byte) []byte { return file[:len(file)/2] })); err != nil || facts != meta.Facts {
		t.Errorf("got %+v, %v", facts, err)
	}
	if _, err := raw.ReadFacts("absent.nef"); !errors.Is(err, messages.ErrMissing) || !strings.HasPrefix(err.Error(), "absent.nef: ") {
		t.Errorf("an absent file gives %v", err)
	}
}

func TestReadFactsGivesThoseOfLoadForPublicPhotos(t *testing.T) {
	for _, name := range []string{"canon-550d-colorchart.dng", "canon-g2.crw", "gopro-hero6-crop.dng"} {
		path := dngtest.Corpus(t, name)
		_, meta := load(t, path)
		if facts, err := raw.ReadFacts(path); err != nil || facts != meta.Facts {
			t.Errorf("%s: got %+v, %v, want %+v", name, facts, err, meta.Facts)
		}
	}
}

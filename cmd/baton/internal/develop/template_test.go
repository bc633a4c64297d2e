package develop

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/pixelbaton/baton/formats/exif"
)

func TestTemplatesAreFilled(t *testing.T) {
	known := exif.Facts{Make: "Canon", Model: "EOS R5", Lens: "RF50mm f/1.8", ISO: 400, Taken: time.Date(2021, 7, 4, 9, 14, 5, 0, time.UTC)}
	for _, c := range []struct {
		template string
		facts    exif.Facts
		want     string
	}{
		{"{date}/{camera}-{name}", known, "2021-07-04/Canon EOS R5-IMG_1"},
		{"./{Year}//{ month }/{day}_{time}.JPG", known, "2021/07/04_091405"},
		{"{folder}/{make},{model},{lens},{iso},{ext}", known, "100CANON/Canon,EOS R5,RF50mm f_1.8,400,CR3"},
		{"{date}/{camera}-{iso}-{lens}", exif.Facts{}, "unknown/unknown-unknown-unknown"},
		{"{camera}", exif.Facts{Make: "Leica", Model: "LEICA Q2"}, "LEICA Q2"},
		{"{make}/{model}/{lens}", exif.Facts{Make: "..", Model: "../../etc", Lens: ".a\n\x1b\\{name}\xff\u202e. "}, "unknown/_.._etc/a___{name}__"},
		{"{lens}-{name}", exif.Facts{Lens: strings.Repeat("é", 500)}, strings.Repeat("é", 122) + "-IMG_1"},
	} {
		template, err := ParseTemplate(c.template)
		if err != nil {
			t.Fatal(err)
		}
		if got := template.fill("DCIM/100CANON/IMG_1.CR3", c.facts); got != c.want {
			t.Errorf("%s gives %q, want %q", c.template, got, c.want)
		}
	}
}

func TestWrongTemplatesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{iris}": "{iris} is none of the fields {ext}, {folder}, {name}, {camera}", "{}": "none of", "{name": "braces", "name}": "braces",
		"/{name}": "slash", "a/../{name}": "dot", ".{name}": "dot", "{date}/": "own name", ".jpg": "own name", "a\nb": "control",
		strings.Repeat("a", 248) + "{name}": "limit",
	} {
		if _, err := ParseTemplate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("{date}/{camera}-{name}.jpg", "../x")
	f.Add("{lens}{lens}/{folder}", strings.Repeat("é.", 200))
	f.Fuzz(func(t *testing.T, text, data string) {
		template, err := ParseTemplate(text)
		if err != nil {
			return
		}
		path := template.fill(data, exif.Facts{Make: data, Model: data, Lens: data})
		names := strings.Split(path, "/")
		if len(names) != len(template.names) || strings.ContainsFunc(path, unicode.IsControl) ||
			slices.ContainsFunc(names, func(name string) bool { return name == "" || name[0] == '.' || len(name+".jpeg") > 255 }) {
			t.Errorf("the path is %q", path)
		}
	})
}

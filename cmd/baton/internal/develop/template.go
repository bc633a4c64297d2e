package develop

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/formats/picture"
)

const (
	// longestName leaves room for an extension in the 255 bytes that file systems allow.
	longestName = 250

	// unknown stands in for a fact that a file lacks.
	unknown = "unknown"
)

// pathFields are filled from a raw's path, and factFields from its content.
var (
	pathFields = map[string]func(path string) string{
		"name": stem,
		"ext":  func(path string) string { return strings.TrimPrefix(filepath.Ext(path), ".") },
		"folder": func(path string) string {
			absolute, _ := filepath.Abs(path)
			return filepath.Base(filepath.Dir(absolute))
		},
	}
	factFields = map[string]func(exif.Facts) string{
		"date": taken("2006-01-02"), "time": taken("150405"), "year": taken("2006"), "month": taken("01"), "day": taken("02"),
		"camera": camera,
		"make":   func(f exif.Facts) string { return f.Make },
		"model":  func(f exif.Facts) string { return f.Model },
		"lens":   func(f exif.Facts) string { return f.Lens },
		"iso": func(f exif.Facts) string {
			if f.ISO >= 1 {
				return fmt.Sprintf("%.0f", f.ISO)
			}
			return ""
		},
	}
)

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func taken(layout string) func(exif.Facts) string {
	return func(f exif.Facts) string {
		if f.Taken.IsZero() {
			return ""
		}
		return f.Taken.Format(layout)
	}
}

func camera(f exif.Facts) string {
	if strings.HasPrefix(strings.ToLower(f.Model), strings.ToLower(f.Make)) {
		return f.Model
	}
	return f.Make + " " + f.Model
}

// A Template names a picture below the output, by its raw's path and facts.
type Template struct {
	// names has the pieces of each folder's name, and then of the file's.
	names [][]piece

	// extension is a picture's, if the template ends in one.
	extension string
}

// A piece is a field or plain text.
type piece struct{ field, text string }

// ParseTemplate reads one such as {date}/{camera}-{name}.
func ParseTemplate(text string) (*Template, error) {
	t := &Template{}
	if text = strings.TrimSpace(text); picture.FormatOf(text) != "" {
		t.extension = filepath.Ext(text)
		text = strings.TrimSuffix(text, t.extension)
	}
	switch {
	case strings.HasPrefix(text, "/"):
		return nil, errors.New("it starts with a slash, and must stay below --out")
	case text == "" || strings.HasSuffix(text, "/"):
		return nil, errors.New("it lacks the picture's own name: end it with {name}, say")
	case strings.ContainsFunc(text, unicode.IsControl):
		return nil, errors.New("it has a control character")
	}
	for name := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "./"), func(r rune) bool { return r == '/' }) {
		pieces, err := parseName(name)
		if err != nil {
			return nil, err
		}
		t.names = append(t.names, pieces)
	}
	return t, nil
}

func parseName(name string) (pieces []piece, _ error) {
	if strings.HasPrefix(name, ".") {
		return nil, fmt.Errorf("%s starts with a dot, which would hide it or leave --out", name)
	}
	var least int
	for rest := name; rest != ""; {
		text, after, opens := strings.Cut(rest, "{")
		field, after, closes := strings.Cut(after, "}")
		if strings.Contains(text, "}") || opens != closes {
			return nil, fmt.Errorf("the braces in %s do not pair", name)
		}
		pieces, rest, least = append(pieces, piece{text: text}), after, least+len(text)
		if !opens {
			break
		}
		key := strings.ToLower(strings.TrimSpace(field))
		if pathFields[key] == nil && factFields[key] == nil {
			known := slices.Concat(slices.Sorted(maps.Keys(pathFields)), slices.Sorted(maps.Keys(factFields)))
			return nil, fmt.Errorf("{%s} is none of the fields {%s}", field, strings.Join(known, "}, {"))
		}
		pieces, least = append(pieces, piece{field: key}), least+len(unknown)
	}
	if least > longestName {
		return nil, fmt.Errorf("a name in it is longer than the limit of %d bytes", longestName)
	}
	return pieces, nil
}

// has reports whether the template has any field that passes a test.
func (t *Template) has(test func(field string) bool) bool {
	return slices.ContainsFunc(slices.Concat(t.names...), func(p piece) bool { return test(p.field) })
}

func (t *Template) needsFacts() bool {
	return t.has(func(field string) bool { return factFields[field] != nil })
}

// fill returns a path with no extension. Where a name would be too long, its longest values are cut.
func (t *Template) fill(path string, facts exif.Facts) string {
	names := make([]string, len(t.names))
	for i, pieces := range t.names {
		for limit := longestName; names[i] == "" || len(names[i]) > longestName; limit-- {
			names[i] = ""
			for _, p := range pieces {
				if of := pathFields[p.field]; of != nil {
					p.text = asName(of(path), limit)
				} else if of := factFields[p.field]; of != nil {
					p.text = asName(of(facts), limit)
				}
				names[i] += p.text
			}
		}
	}
	return filepath.Join(names...)
}

// asName makes any text a part of one name, of at most so many bytes, that memory cards and Windows take too.
func asName(text string, limit int) string {
	var name strings.Builder
	for _, r := range strings.TrimLeft(text, ". ") {
		if !unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(`/\:*?"<>|`, r) {
			r = '_'
		}
		if name.Len()+len(string(r)) > limit {
			break
		}
		name.WriteRune(r)
	}
	return cmp.Or(strings.TrimRight(name.String(), ". "), unknown)
}

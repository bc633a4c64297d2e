package h5file

import (
	"bytes"
	"strings"
	"testing"
)

func TestWhatWouldSpoilTheFileIsRefused(t *testing.T) {
	pairs := Shape{Element: uint8(0), ChunkRows: 2}
	for name, misuse := range map[string]func(w *Writer){
		"no group":                func(w *Writer) { w.Value("/absent/x", 1) },
		"below a data set":        func(w *Writer) { w.Value("/g/h/v/x", 1) },
		"in a removed group":      func(w *Writer) { w.Remove("/g"); w.Remove("/g/h"); w.Value("/g/h/x", 1) },
		"in a replaced group":     func(w *Writer) { w.Group("/g", "NXnote"); w.Attribute("/g/h/v", "a", 1) },
		"the root":                func(w *Writer) { w.Remove("/"); w.Group("/", "NXroot") },
		"a NUL in a name":         func(w *Writer) { w.Value("/a\x00b", 1) },
		"a long name":             func(w *Writer) { w.Value("/"+strings.Repeat("x", 1<<16), 1) },
		"a link to nothing":       func(w *Writer) { w.Link("/l", "", "") },
		"a NUL in a file's name":  func(w *Writer) { w.Link("/l", "a\x00b", "/x") },
		"a nameless attribute":    func(w *Writer) { w.Attribute("/", "", 1) },
		"a long attribute":        func(w *Writer) { w.Attribute("/", "a", make([]byte, 1<<16)) },
		"chunks of no rows":       func(w *Writer) { w.Table("/t", Shape{Element: 0}).Append(1, []int{1}) },
		"empty rows":              func(w *Writer) { w.Table("/t", Shape{Element: 0, Row: []uint64{0}, ChunkRows: 1}) },
		"chunks of 4 GiB":         func(w *Writer) { w.Table("/t", Shape{Element: 0, Row: []uint64{1 << 29}, ChunkRows: 1}) },
		"a ragged column":         func(w *Writer) { w.Table("/t", Shape{Element: 0, ChunkRows: 1, Ragged: true}) },
		"another type":            func(w *Writer) { w.Table("/t", pairs).Append(1, []int8{1}) },
		"too few values":          func(w *Writer) { w.Table("/t", pairs).Append(2, []uint8{1}) },
		"a short chunk":           func(w *Writer) { w.Table("/t", pairs).AppendChunk([]byte{1}) },
		"a chunk within the last": func(w *Writer) { t := w.Table("/t", pairs); t.Append(1, []byte{1}); t.AppendChunk([]byte{1, 2}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := create(t)
			w.Group("/g", "NXnote")
			w.Group("/g/h", "NXnote")
			w.Value("/g/h/v", 1)
			check(w.Flush())
			before := present()
			misuse(w)
			if err := w.Close(); err == nil || !bytes.Equal(trimmed(present()), trimmed(before)) {
				t.Errorf("closing gave %v, or the file has changed", err)
			}
		})
	}
}

func TestClosingAgainIsNoFailure(t *testing.T) {
	w := create(t)
	if first, second := w.Close(), w.Close(); first != nil || second != nil {
		t.Errorf("got %v, and then %v", first, second)
	}
}

// Package profiles writes the files of --profile-out. Each holds the mean of the frames that give it its
// name, within one series and channel.
package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/formats/nxazint"
	"github.com/pixelbaton/baton/modules/detector"
)

// The fields of a template.
const (
	frameField   = "frame"
	fileField    = "file"
	seriesField  = "series"
	channelField = "channel"
	sectorField  = "sector"
)

// A Name is that of a file, or a template of many.
type Name struct {
	text   string
	pieces []piece

	// format is empty for NXazint1d.
	format curve.Format
}

// A piece is text, or a field that is padded with zeros to a width.
type piece struct {
	text, field string
	width       int
}

var (
	// A %d before a letter is text, as in 5%dilution.
	special = regexp.MustCompile(`\{\{|\}\}|%%|\{[^{}]*\}|[{}]|%0?\d?d(?:[^\pL]|$)`)
	braced  = regexp.MustCompile(`^\{(|frame|file|series|channel|sector)(?::0?(\d?)d?)?\}$`)
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(text []byte) error {
	*n = Name{text: string(text)}
	format, isText := curve.FormatOf(n.text)
	if isText {
		n.format = format
	} else if !slices.Contains([]curve.Format{".h5", ".nxs", ".hdf5"}, format) {
		return fmt.Errorf("%s does not end in .xy, .xye, .chi or .dat, or in .h5, .nxs or .hdf5 for NXazint1d", n.text)
	}
	rest := n.text
	for at := special.FindStringIndex(rest); at != nil; at = special.FindStringIndex(rest) {
		found := rest[at[0]:at[1]]
		var next piece
		switch field := braced.FindStringSubmatch(strings.ToLower(found)); {
		case found == "{{" || found == "}}" || found == "%%":
			next.text = found[:1]
		case found[0] == '%':
			found = found[:strings.IndexByte(found, 'd')+1]
			next.field, next.width = frameField, widthOf(found[1:len(found)-1])
		case field != nil:
			next.field, next.width = cmp.Or(field[1], frameField), widthOf(field[2])
		default:
			return fmt.Errorf("%s has %s, and a template has {frame}, {file}, {series}, {channel} or {sector}, with any width as in {frame:05}", n.text, found)
		}
		n.pieces, rest = append(n.pieces, piece{text: rest[:at[0]]}, next), rest[at[0]+len(found):]
	}
	n.pieces = append(n.pieces, piece{text: rest})
	return nil
}

func widthOf(digits string) int {
	width, _ := strconv.Atoi(digits) // none is 0
	return width
}

func (n Name) String() string { return n.text }

func (n Name) has(field string) bool {
	return slices.ContainsFunc(n.pieces, func(p piece) bool { return p.field == field })
}

// PerFrame reports whether each frame gets files of its own.
func (n Name) PerFrame() bool { return n.has(frameField) }

// NeedsErrors reports whether the format cannot do without them.
func (n Name) NeedsErrors() bool { return n.format == curve.XYE }

// fixed returns the text before the first field, and whether that is all.
func (n Name) fixed() (start string, plain bool) {
	for _, p := range n.pieces {
		if p.field != "" {
			return start, false
		}
		start += p.text
	}
	return start, true
}

// Check refuses settings whose profiles the files could not hold. profile is nil if there is none.
func (n Name) Check(profile *detector.Profile, live bool) (err error) {
	switch {
	case profile == nil:
		err = errors.New("it needs a pipeline with a profile node")
	case n.NeedsErrors() && cmp.Or(profile.Errors, detector.ErrorsNone) == detector.ErrorsNone:
		err = errors.New(`a .xye needs errors: give --errors poisson, or errors = "poisson" in a pipeline file`)
	case n.has(sectorField) && n.format == "":
		err = errors.New("NXazint1d holds no sectors: name a text file, or let --out store the cake")
	case n.has(sectorField) && profile.Cake == 0:
		err = errors.New("{sector} needs --cake, or cake in a pipeline file")
	case n.has(fileField) && live:
		err = errors.New("a stream has no {file}: use {series}")
	case n.format == "":
		err = nxazint.CheckUnit(cmp.Or(profile.Unit, detector.UnitQ))
	}
	if err != nil {
		return fmt.Errorf("--profile-out %s: %w", n, err)
	}
	return nil
}

// expand returns the path of a frame's file, for a sector if the name has that.
func (n Name) expand(f *Frame, sector int) string {
	var path strings.Builder
	for _, p := range n.pieces {
		value := p.text
		switch p.field {
		case frameField:
			value = strconv.Itoa(f.Number)
		case sectorField:
			value = strconv.Itoa(sector)
		case seriesField:
			value = element(f.Series.Name)
		case channelField:
			value = element(f.Channel)
		case fileField:
			value = element(stem(f.File))
		}
		path.WriteString(strings.Repeat("0", max(p.width-len(value), 0)) + value)
	}
	return path.String()
}

func stem(file string) string {
	name := filepath.Base(file)
	if extension := filepath.Ext(name); slices.Contains([]string{".gz", ".bz2", ".zst"}, strings.ToLower(extension)) {
		name = strings.TrimSuffix(name, extension)
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// element keeps what an input calls something within one element of a path.
func element(text string) string {
	const longest = 200
	if strings.Trim(text, ".") == "" {
		return "none"
	}
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "")
	}
	return strings.NewReplacer("/", "_", "\x00", "_").Replace(text)
}

// withSuffix puts a suffix before the extension.
func withSuffix(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + suffix + extension
}

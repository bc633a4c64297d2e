package develop

import (
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/printable"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// NoticesOf says which corrections were left out of a picture, wherever it was made.
func NoticesOf(made modules.Image) []string {
	if meta, ok := made.Meta.(interface{ Notices() []string }); ok {
		return meta.Notices()
	}
	return nil
}

// Noticed remembers the notices of a batch that are about a lens, and so are the same for all its photos.
type Noticed map[string]bool

// Lines returns what there is to print of one file's notices.
func (n Noticed) Lines(file string, notices []string) (lines []string) {
	for _, notice := range notices {
		if n[notice] {
			continue
		} else if strings.HasPrefix(notice, "lens ") {
			n[notice] = true
		}
		lines = append(lines, printable.Text(file)+": "+printable.Text(notice))
	}
	return lines
}

// LastEncode returns the module that gives a graph's photos their profile, or nil.
func LastEncode(graph []modules.Module) (last *photo.Encode) {
	for _, module := range graph {
		if encode, ok := modules.AsNode(module).Module.(photo.Encode); ok {
			last = &encode
		}
	}
	return last
}

// ProfileNotice returns a warning if the plan's files would be Display P3 and could not say so, or else "".
func (p *Plan) ProfileNotice(graph []modules.Module) string {
	format := p.Options.Format
	if encode := LastEncode(graph); encode == nil || encode.Profile != photo.P3 || format != picture.PPM && format != picture.NPY {
		return ""
	}
	return fmt.Sprintf("a .%s file holds no profile, so other programs will take its Display P3 for sRGB: .jpg, .png and .tif hold one", format)
}

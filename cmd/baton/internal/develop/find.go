package develop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/internal/natural"
)

// rawExtensions lacks .tif, which is nearly always a finished picture, and Olympus's .ori, the companion of an .orf.
var rawExtensions = strings.Fields(`.3fr .arq .arw .bay .cap .cr2 .cr3 .crw .cs1 .dcr .dcs .dng .drf .erf .fff .gpr .iiq .k25 .kc2 .kdc
	.mdc .mef .mos .mrw .nef .nrw .orf .pef .ptx .pxn .qtk .raf .raw .rdc .rw2 .rwl .sr2 .srf .srw .sti .x3f`)

// systemFolders are hidden by other means than a dot. They hold deleted files, or cannot be read.
var systemFolders = []string{"$recycle.bin", "system volume information", "lost+found"}

// Found is what a list of raws and folders comes to.
type Found struct {
	Files []string

	// Subfolders says of each raw that was found in a folder where its picture goes, below the output.
	Subfolders map[string]string

	// Unread has an error for each folder that could not be read, and Empty names the given ones that hold no raw.
	Unread []error
	Empty  []string
}

// Find puts the raws of each folder and its subfolders in its place, in the natural order of their paths.
// It fails if that leaves nothing at all.
func Find(ctx context.Context, inputs []string) (*Found, error) {
	var folders []string
	for _, input := range inputs {
		if isFolder(input) {
			folders = append(folders, input)
		}
	}
	f := finder{Found: Found{Subfolders: map[string]string{}}, seen: map[string]int{}}
	places := placesOf(folders)
	for _, input := range inputs {
		place, isFolder := places[input]
		if !isFolder {
			f.Files = append(f.Files, input)
		} else if f.search(ctx, folder{input, place}) == 0 {
			f.Empty = append(f.Empty, input)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if len(f.Files)+len(f.Unread) == 0 {
		return nil, errors.New(NoRaws(f.Empty...))
	}
	return &f.Found, nil
}

// NoRaws says that folders hold none.
func NoRaws(folders ...string) string {
	return fmt.Sprintf("no raw photo, such as a .cr3, .nef, .arw or .dng file, is in or below %s", strings.Join(folders, " or "))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// placesOf returns each folder's path from the nearest one that has them all, so that those of two differ.
func placesOf(folders []string) map[string]string {
	places, common := map[string]string{}, ""
	for i, name := range folders {
		if places[name], _ = filepath.Abs(name); i == 0 {
			common = places[name]
		}
		for !within(places[name], common) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	for name, absolute := range places {
		places[name], _ = filepath.Rel(common, absolute)
	}
	return places
}

func within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// A folder has a path, and a place below the output.
type folder struct{ path, place string }

type finder struct {
	Found

	// seen counts the raws and errors in each folder that has been read, and below it, by its resolved path.
	seen map[string]int

	// links wait until the true folders are read, so that a folder with two names goes by its own.
	links []folder
}

// search returns the number of raws and errors in a given folder, even if another has had them already.
func (f *finder) search(ctx context.Context, top folder) (count int) {
	before := len(f.Files)
	for count = f.read(ctx, top); len(f.links) > 0; {
		link := f.links[0]
		if f.links = f.links[1:]; !leadsUp(link.path, top.path) {
			count += f.read(ctx, link)
		}
	}
	slices.SortFunc(f.Files[before:], natural.Compare)
	return count
}

// leadsUp reports whether a link leads to a folder that holds it, or the top. It would bring in all that lies beside them.
func leadsUp(link, top string) bool {
	target := resolved(link)
	return within(resolved(top), target) || within(resolved(link[:strings.LastIndex(link, "/")+1]), target)
}

// resolved returns an absolute path, with no links if they can be read.
func resolved(path string) string {
	if !filepath.IsAbs(path) {
		current, _ := os.Getwd()
		path = current + "/" + path
	}
	plain, _ := filepath.EvalSymlinks(path)
	return cmp.Or(plain, path)
}

func (f *finder) read(ctx context.Context, at folder) (count int) {
	key := resolved(at.path)
	if count, seen := f.seen[key]; seen || ctx.Err() != nil {
		return count
	}
	defer func() { f.seen[key] = count }()
	entries, err := os.ReadDir(at.path)
	if err != nil {
		f.Unread = append(f.Unread, fmt.Errorf("%s: the folder cannot be read: %w", at.path, errors.Unwrap(err)))
		count++
	}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		// Join would clean the path, and link/.. is not the folder of the link.
		inner := folder{strings.TrimRight(at.path, "/") + "/" + entry.Name(), filepath.Join(at.place, entry.Name())}
		switch {
		case strings.HasPrefix(name, "."), slices.Contains(systemFolders, name):
		case entry.IsDir():
			count += f.read(ctx, inner)
		case entry.Type() == fs.ModeSymlink && isFolder(inner.path):
			f.links = append(f.links, inner)
		case slices.Contains(rawExtensions, filepath.Ext(name)):
			f.Files, f.Subfolders[inner.path] = append(f.Files, inner.path), at.place
			count++
		}
	}
	return count
}

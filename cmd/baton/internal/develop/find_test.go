package develop

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layOut moves the test to a folder with these empty files, and links written as NAME>TARGET.
func layOut(t *testing.T, entries ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, ">")
		err := os.MkdirAll(filepath.Dir(name), 0o777)
		if err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// checkFound takes each raw as PATH>SUBFOLDER.
func checkFound(t *testing.T, inputs string, want ...string) *Found {
	t.Helper()
	found, err := Find(t.Context(), strings.Fields(inputs))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, path := range found.Files {
		got = append(got, path+">"+found.Subfolders[path])
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s gives %q, want %q", inputs, got, want)
	}
	return found
}

func TestFindTakesTheRawsOfACardInNaturalOrder(t *testing.T) {
	layOut(t, "card/D/10/a.CR2", "card/D/9/i_10.nef", "card/D/9/i_2.Dng", "card/top.arw", "card/D/x.cr2/b.raf", "card/MISC/m.ctg",
		"card/D/9/i_2.JPG", "card/D/9/i_2.THM", "card/D/9/i_2.Dng.xmp", "card/D/9/v.MOV", "card/D/9/out.tif", "card/D/9/._i_10.nef",
		"card/.Trashes/t.cr2", "card/$RECYCLE.BIN/t.cr2", "other/D/10/a.CR2")
	checkFound(t, "z.tif card/", "z.tif>", "card/D/9/i_2.Dng>D/9", "card/D/9/i_10.nef>D/9", "card/D/10/a.CR2>D/10", "card/D/x.cr2/b.raf>D/x.cr2", "card/top.arw>.")
	checkFound(t, "other card/D/10 other/D", "other/D/10/a.CR2>other/D/10", "card/D/10/a.CR2>card/D/10")
	if found := checkFound(t, "card/D/10 card/MISC card/D/10", "card/D/10/a.CR2>D/10"); !slices.Equal(found.Empty, []string{"card/MISC"}) {
		t.Errorf("the empty folders are %q", found.Empty)
	}
	if _, err := Find(t.Context(), []string{"card/MISC"}); err == nil || !strings.Contains(err.Error(), "no raw photo") {
		t.Errorf("a folder without raws gives %v", err)
	}
}

func TestFindFollowsLinksOnceAndNeverUp(t *testing.T) {
	layOut(t, "beside.dng", "card/z/a.dng", "card/alias>z", "card/z/loop>..", "card/z/up>../..", "card/self>self",
		"card/more>../far/in", "far/in/b.dng", "far/in/back>../../card", "far/in/up>..", "far/beside.dng", "card/gone.dng>absent")
	checkFound(t, "card", "card/gone.dng>.", "card/more/b.dng>more", "card/z/a.dng>z")
}

func TestFindNamesAFolderThatCannotBeReadAndGoesOn(t *testing.T) {
	// Permissions do not stop root, and a path that is too long does.
	deep := "card/" + strings.Repeat(strings.Repeat("d", 200)+"/", 21)
	layOut(t, "card/a.dng", "card/z.dng")
	root, err := os.OpenRoot(".")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = root.Close() }() // no file is written
	if err := root.MkdirAll(deep, 0o777); err != nil {
		t.Fatal(err)
	}
	found := checkFound(t, "card", "card/a.dng>.", "card/z.dng>.")
	if len(found.Unread) != 1 || !strings.HasPrefix(found.Unread[0].Error(), deep[:300]) {
		t.Errorf("the errors are %v", found.Unread)
	}
}

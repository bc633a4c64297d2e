package exifblock

import (
	"bytes"
	"encoding/binary"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/internal/ifd"
)

var (
	someMain  = ifd.Directory{270: ifd.Text("A harbour"), 33432: ifd.Text("Zoë\x00An editor")}
	somePhoto = ifd.Directory{36867: ifd.Text("2020:02:29 01:02:03"), 37380: ifd.Fractions(true, [2]int64{-2, 3})}
	someGPS   = ifd.Directory{1: ifd.Text("N"), 2: ifd.Rationals(48, 51, 30)}
)

func someTIFF(magic string) []byte {
	main := ifd.Directory{270: someMain[270], 33432: someMain[33432], TagPhoto: ifd.Child(somePhoto), TagGPS: ifd.Child(someGPS)}
	return append([]byte(magic), main.Encode()[4:]...)
}

func box(name string, parts ...[]byte) []byte {
	content := slices.Concat(parts...)
	return slices.Concat(big.AppendUint32(nil, uint32(8+len(content))), []byte(name), content)
}

// containers has the same fields in each kind of file.
func containers() map[string][]byte {
	plain := someTIFF("II*\x00")
	jpeg := slices.Concat([]byte("\xff\xd8\xff\xfe\x00\x04hi\xff\xe1"), big.AppendUint16(nil, uint16(8+len(plain))), []byte("Exif\x00\x00"), plain, []byte("\xff\xda\x00\x02\xff\xd9"))
	raf := append(make([]byte, 148), jpeg...)
	copy(raf, "FUJIFILMCCD-RAW 0201FF129502")
	copy(raf[84:], big.AppendUint32(big.AppendUint32(nil, 148), uint32(len(jpeg))))
	rw2 := slices.Concat([]byte("IIU\x00\x18\x00\x00\x00\x88\xe7\x74\xd8\xf8\x25\x1d\x4d\x94\x7a\x6e\x77\x82\x2b\x5d\x6a"), ifd.Classic.Encode(ifd.Directory{46: ifd.Blob(jpeg)}, 24, false))
	blocks := slices.Concat([]byte("\x00PAD\x00\x00\x00\x04    \x00TTW"), big.AppendUint32(nil, uint32(len(plain))), plain)
	canon := box("uuid", []byte("\x85\xc0\xb6\x87\x82\x0f\x11\xe0\x81\x11\xf4\xce\x46\x2b\x6a\x48"),
		box("CNCV", []byte("CanonCR3_001/00.09.00/00.00.00")), box("CMT1", someMain.Encode()), box("CMT2", somePhoto.Encode()), box("CMT4", someGPS.Encode()))
	return map[string][]byte{
		"TIFF": plain, "ORF": someTIFF("IIRO"), "RW2": someTIFF("IIU\x00"), "RW2's preview": rw2, "RAF": raf,
		"MRW": slices.Concat([]byte("\x00MRM"), big.AppendUint32(nil, uint32(len(blocks))), blocks),
		"CR3": slices.Concat(box("ftyp", []byte("crx \x00\x00\x00\x01crx isom")), box("moov", box("uuid", make([]byte, 20)), canon)),
	}
}

func checkFields(t *testing.T, name string, got, want ifd.Directory) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", name, got, want)
	}
}

func TestEveryContainerGivesItsFields(t *testing.T) {
	for name, file := range containers() {
		facts := Complete(exif.Facts{Make: "LibRaw's"}, bytes.NewReader(file))
		if facts.Make != "LibRaw's" || facts.Copyright != "Zoë; An editor" || facts.Taken != time.Date(2020, 2, 29, 1, 2, 3, 0, time.UTC) {
			t.Errorf("%s: %+v", name, facts)
		}
		main, photo := Fields(facts.Other)
		checkFields(t, name, main, ifd.Directory{270: someMain[270]})
		checkFields(t, name, photo, ifd.Directory{37380: somePhoto[37380]})
		checkFields(t, name, Location(facts.Location), ifd.Directory{0: ifd.Bytes(2, 3, 0, 0), 1: someGPS[1], 2: someGPS[2]})
		checkFields(t, name, Location(facts.Other), nil)
	}
}

// This holds the files of the other tests to the real formats.
func TestExiftoolFindsTheFieldsInTheSameContainers(t *testing.T) {
	if _, err := exec.LookPath("exiftool"); err != nil {
		t.Skip("exiftool is not installed")
	}
	for name, file := range containers() {
		if name == "RW2" { // its tables for the main directory lack the description
			continue
		}
		tool := exec.CommandContext(t.Context(), "exiftool", "-T", "-ImageDescription", "-ExposureCompensation", "-GPSLatitudeRef", "-")
		tool.Stdin = bytes.NewReader(file)
		if got, err := tool.Output(); string(got) != "A harbour\t-2/3\tNorth\n" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestFieldsAreMendedOrLeftOut(t *testing.T) {
	file := ifd.Directory{
		270: ifd.Text("    "), 274: ifd.Shorts(6), 306: ifd.Text("    :  :     :  :  "), 700: ifd.Bytes([]byte("<xmp/>")...), 33723: ifd.Long(1),
		33432: ifd.Text("\x00not\x00text"), 37384: ifd.Blob([]byte{1}),
		37385: ifd.Long(16), 50735: ifd.Text("123"), // as TIFF/EP and DNG place them
		TagPhoto: ifd.Child(ifd.Directory{
			37380: ifd.Rationals(0.5), 37381: ifd.Shorts(3), 37382: ifd.Rationals(-1), 37383: ifd.Shorts(1, 2), 34850: ifd.Long(70000),
			37500: ifd.Blob([]byte("a maker's note")), 37510: ifd.Blob(make([]byte, 264)), 40962: ifd.Long(9), 41730: ifd.Blob([]byte{2, 0, 2, 0}),
			42032: ifd.Text(strings.Repeat("long", 20000)), 42034: ifd.Fractions(false, [2]int64{24, 1}, [2]int64{70, 1}, [2]int64{}, [2]int64{}),
		}),
		TagGPS: ifd.Child(ifd.Directory{0: ifd.Bytes(2, 2, 0, 0)}),
	}
	want := ifd.Directory{TagPhoto: ifd.Child(ifd.Directory{
		37380: ifd.Fractions(true, [2]int64{1, 2}), 37381: ifd.Fractions(false, [2]int64{3, 1}), 37385: ifd.Shorts(16), 42033: ifd.Text("123"),
		42034: ifd.Fractions(false, [2]int64{24, 1}, [2]int64{70, 1}, [2]int64{}, [2]int64{}),
	})}
	if got := Complete(exif.Facts{}, bytes.NewReader(file.Encode())); got != (exif.Facts{Other: exif.Block(want.Encode())}) {
		t.Errorf("got %#v", got)
	}
}

func TestADamagedFieldSpoilsNoOther(t *testing.T) {
	file := ifd.Directory{270: ifd.Text("A harbour"), 33432: ifd.Text("Mine"), TagPhoto: ifd.Long(1 << 30), TagGPS: ifd.Child(someGPS)}.Encode()
	const firstOffset = 8 + 2 + 8
	binary.LittleEndian.PutUint32(file[firstOffset:], 1<<30)
	if got := Complete(exif.Facts{}, bytes.NewReader(file)); got.Copyright != "Mine" || got.Other != "" || got.Location == "" {
		t.Errorf("got %#v", got)
	}
}

func TestBigEndianFieldsAreTurned(t *testing.T) {
	const file = "MM\x00*\x00\x00\x00\x08\x00\x03" +
		"\x92\x04\x00\x0a\x00\x00\x00\x01\x00\x00\x00\x32" + "\x92\x09\x00\x03\x00\x00\x00\x01\x00\x10\x00\x00" + "\x92\x86\x00\x07\x00\x00\x00\x0c\x00\x00\x00\x3a" +
		"\x00\x00\x00\x00" + "\xff\xff\xff\xfe\x00\x00\x00\x03" + "UNICODE\x00\x00h\x00i"
	_, photo := Fields(Complete(exif.Facts{}, strings.NewReader(file)).Other)
	checkFields(t, "MM", photo, ifd.Directory{37380: somePhoto[37380], 37385: ifd.Shorts(16), 37510: ifd.Blob([]byte("UNICODE\x00h\x00i\x00"))})
}

func FuzzComplete(f *testing.F) {
	for _, file := range containers() {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		facts := Complete(exif.Facts{}, bytes.NewReader(file))
		main, photo := Fields(facts.Other)
		if again := blockOf(main, TagPhoto, photo); again != facts.Other || Location(facts.Other) != nil {
			t.Errorf("%q is read back as %q", facts.Other, again)
		}
	})
}

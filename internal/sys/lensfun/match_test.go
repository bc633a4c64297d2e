package lensfun

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/sys/libraw"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
)

// A row is a camera as LibRaw names it, with a slash after the make, a lens and a focal length.
// It wants the database's name, or its start and "…", or after "!" a part of the error.
type row struct {
	camera, lens string
	focal        float64
	want         string
}

func (r row) shot(named bool) Shot {
	maker, model, _ := strings.Cut(r.camera, "/")
	return Shot{Make: maker, Model: model, Lens: r.lens, Named: named, FocalLength: r.focal, Aperture: 5.6, Width: 600, Height: 400}
}

// respelt evens out what releases of the database spell differently.
var respelt = strings.NewReplacer(" f/", " F", "ä", "a")

func check(t *testing.T, named bool, rows []row) {
	t.Helper()
	db := loaded(t)
	for _, r := range rows {
		chosen, err := db.choose(r.shot(named))
		if part, refused := strings.CutPrefix(r.want, "!"); refused {
			if !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%v: got %q, %v", r, chosen.title, err)
			}
			continue
		}
		got, want := respelt.Replace(chosen.title), respelt.Replace(r.want)
		if start, open := strings.CutSuffix(want, "…"); err != nil || got != want && (!open || !strings.HasPrefix(got, start)) {
			t.Errorf("%v: got %q, %v", r, chosen.title, err)
		}
	}
}

func TestFixedLensesAreFoundByTheirCameras(t *testing.T) {
	check(t, false, []row{
		{"Canon/PowerShot G2", "", 7, "Canon PowerShot G2 & compatibles (Standard)"},
		{"Canon/PowerShot G7 X Mark II", "8.8-36.8 mm", 8.8, "Canon G7 X & compatibles"},
		{"Canon/PowerShot G9 X", "", 10.2, "Canon Powershot G9 X & compatibles"},
		{"Canon/PowerShot A610", "", 7.3, "Canon PowerShot A610 & compatibles, with CHDK's DNG"},
		{"Fujifilm/X100", "", 23, "X100 & compatibles (Standard)"},
		{"Fujifilm/X100V", "", 0, "X100V & compatibles (Standard)"},
		{"Fujifilm/S9500", "", 6.2, "FinePix S9000 & compatibles (Standard)"},
		{"Leica/Q2", "SUMMILUX 1:1.7/28 ASPH.", 28, "…"},
		{"Minolta/DiMAGE A2", "", 7.2, "DiMAGE 7 & compatibles (Standard)"},
		{"Nikon/COOLPIX P7800", "", 6, "Coolpix P7800 & compatibles"},
		{"Olympus/E-20,E-20N,E-20P", "", 9, "Olympus E-10 & compatibles (Standard)"},
		{"Olympus/E-20N", "", 9, "Olympus E-10 & compatibles (Standard)"},
		{"Panasonic/DMC-LX3", "", 5.1, "DMC-LX3 & compatibles (Standard)"},
		{"Ricoh/GR", "GR LENS", 18.3, "Ricoh GR & compatibles"},
		{"Ricoh/GR Digital", "", 5.9, "GR Digital & compatibles (Standard)"},
		{"Ricoh/GR III", "18.3mm F2.8", 18.3, "Ricoh GR III & compatibles"},
		{"Sony/DSC-RX100M3", "24-70mm F1.8-2.8", 8.8, "DSC-RX100 III & compatibles"},
		{"DJI/FC6310", "", 8.8, "FC6310 & compatibles"},
		{"DJI/FC220", "", 4.7, "Mavic Pro FC220 & compatibles"},
		{"Hasselblad/L1D-20c", "28.0 mm f/2.8", 10.26, "L1D-20c & compatibles"},
		{"Apple/iPhone11,2 back camera", "iPhone XS back dual camera 4.25mm f/1.8", 4.25, "iPhone XS back camera 4.25mm…"},

		{"Canon/PowerShot G2", "", 0, "!is a zoom, and the file gives no focal length"},
		{"Canon/PowerShot G2", "", 50, "!at the file's focal length, 50 mm"},
		{"Canon/PowerShot G22", "", 7, `!no camera "Canon PowerShot G22"`},
		{"GoPro/HERO6 Black", "", 3, `!no camera "GoPro HERO6 Black"`},
		{"Samsung/SM-G935F", "", 4.2, "!no calibration of the lens of the camera"},
		{"Sony/Cybershot", "", 9.7, "!no camera"},
		{"/", "", 0, "!does not name its camera"},
	})
}

func TestLensesAreFoundAsFilesSpellThem(t *testing.T) {
	check(t, false, []row{
		{"Canon/EOS 550D", "EF-S18-55mm f/3.5-5.6 IS II", 18, "Canon EF-S 18-55mm f/3.5-5.6 IS II"},
		{"Canon/EOS Kiss X4", "EF-S18-55mm f/3.5-5.6 IS", 55, "Canon EF-S 18-55mm f/3.5-5.6 IS"},
		{"Canon/EOS REBEL T2i", "EF-S 18-55mm f/3.5-5.6", 35, "Canon EF-S 18-55mm f/3.5-5.6"},
		{"Canon/EOS 400D", "EF50mm f/1.8 II", 50, "Canon EF 50mm f/1.8 MkII"},
		{"Canon/EOS 400D DIGITAL", "EF135mm f/2L USM", 135, "Canon EF 135mm f/2L"},
		{"Canon/EOS-1D X", "EF70-200mm f/2.8L IS II USM +2x III", 400, "Canon EF 70-200mm f/2.8L IS II USM + EF 2x extender III"},
		{"Canon/EOS 5D Mark IV", "EF100mm f/2.8L Macro IS USM", 100, "Canon EF 100mm f/2.8L Macro IS USM"},
		{"Canon/EOS R6", "RF24-105mm F4 L IS USM", 50, "Canon RF 24-105mm F4L IS USM"},
		{"Canon/EOS R5", "EF16-35mm f/4L IS USM", 16, "Canon EF 16-35mm f/4L IS USM"},
		{"Canon/EOS 80D", "18-35mm F1.8 DC HSM | Art 013", 18, "Sigma 18-35mm f/1.8 DC HSM [A]"},
		{"Canon/EOS 6D", "35mm F1.4 DG HSM | Art 012", 35, "Sigma 35mm f/1.4 DG HSM"},
		{"Canon/EOS 6D", "TAMRON SP 24-70mm F/2.8 Di VC USD A007", 24, "Tamron SP 24-70mm f/2.8 Di VC USD"},
		{"Canon/EOS 6D", "TAMRON SP 24-70mm F/2.8 Di VC USD G2 A032", 24, "Tamron SP 24-70mm F/2.8 Di VC USD G2 (A032)"},
		{"Sony/ILCE-7M3", "FE 24-70mm F2.8 GM", 24, "FE 24-70mm f/2.8 GM"},
		{"Sony/ILCE-7M3", "FE 35mm F1.4 GM", 35, "FE 35mm F1.4 GM (SEL35F14GM)"},
		{"Sony/ILCE-7M3", "EF24-105mm f/4L IS USM", 24, "Canon EF 24-105mm f/4L IS USM"},
		{"Sony/ILCE-6000", "E PZ 16-50mm F3.5-5.6 OSS", 16, "E PZ 16-50mm f/3.5-5.6 OSS"},
		{"Sony/ILCE-6400", "30mm F1.4 DC DN | Contemporary 016", 30, "SIGMA 30mm f/1.4 DC DN | Contemporary C 016"},
		{"Sony/NEX-5N", "E 16mm F2.8", 16, "E 16mm f/2.8"},
		{"Sony/SLT-A57", "DT 18-55mm F3.5-5.6 SAM", 18, "Sony DT 18-55mm f/3.5-5.6 SAM (SAL1855)"},
		{"Fujifilm/X-T2", "XF18-55mmF2.8-4 R LM OIS", 18, "XF18-55mmF2.8-4 R LM OIS"},
		{"Fujifilm/X-Pro2", "XF35mmF2 R WR", 35, "XF35mmF2 R WR"},
		{"Nikon/Z 6_2", "NIKKOR Z 24-70mm f/4 S", 24, "NIKKOR Z 24-70mm f/4 S"},
		{"Nikon/1 V1", "1 NIKKOR VR 10-30mm f/3.5-5.6", 10, "1 Nikkor VR 10-30mm f/3.5-5.6"},
		{"Nikon/D7000", "18.0-105.0 mm f/3.5-5.6", 18, "Nikon AF-S DX Zoom-Nikkor 18-105mm f/3.5-5.6G ED VR"},
		{"Nikon/D850", "VR 24-120mm f/4G", 24, "Nikon AF-S Nikkor 24-120mm f/4G ED VR…"},
		{"Nikon/D40", "18-55mm f/3.5-5.6G", 18, "Nikon AF-S DX Zoom-Nikkor 18-55mm f/3.5-5.6G ED"},
		{"Nikon/D750", "50mm f/1.8G", 50, "Nikon AF-S Nikkor 50mm f/1.8G"},
		{"Nikon/D750", "50mm f/1.8D", 50, "Nikon AF Nikkor 50mm f/1.8D"},
		{"Nikon/D3400", "AF-P 18-55mm f/3.5-5.6G VR", 18, "Nikon AF-P DX Nikkor 18-55mm f/3.5-5.6G VR"},
		{"Olympus/E-M1MarkII", "OLYMPUS M.12-40mm F2.8", 12, "Olympus M.Zuiko Digital ED 12-40mm f/2.8 Pro"},
		{"Olympus/E-M10 Mark II", "OLYMPUS M.14-42mm F3.5-5.6 II R", 14, "Olympus M.Zuiko Digital ED 14-42mm f/3.5-5.6 II R"},
		{"OM Digital/E-M5MarkIII", "OLYMPUS M.12-100mm F4.0", 12, "Olympus M.Zuiko Digital ED 12-100mm f/4.0 IS Pro"},
		{"Olympus/PEN-F", "LUMIX G 20/F1.7 II", 20, "Lumix G 20mm f/1.7 II Asph."},
		{"Panasonic/DMC-GX80", "LUMIX G VARIO 12-32/F3.5-5.6", 12, "Lumix G Vario 12-32mm f/3.5-5.6 Asph. Mega OIS"},
		{"Panasonic/DC-G9", "LEICA DG 12-60/F2.8-4.0", 12, "Leica DG 12-60mm f/2.8-4.0"},
		{"Panasonic/DMC-GH4", "LUMIX G VARIO 12-35/F2.8", 12, "Lumix G X Vario 12-35mm…"},
		{"Pentax/K-3 II", "smc PENTAX-DA 35mm F2.4 AL", 35, "smc Pentax-DA 35mm f/2.4 AL"},
		{"Ricoh/PENTAX K-70", "smc PENTAX-DA 18-135mm F3.5-5.6 ED AL [IF] DC WR", 18, "smc Pentax-DA 18-135mm…"},
		{"Leica/M (Typ 240)", "Summicron-M 1:2/50", 50, "Summicron-M 1:2/50"},
	})
}

func TestASimilarLensIsNotTaken(t *testing.T) {
	check(t, false, []row{
		{"Canon/EOS 550D", "", 18, "!does not name its lens"},
		{"Sony/ILCE-7", "----", 0, "!does not name its lens"},
		{"Nikon/D750", "0.0 mm f/0.0", 0, "!does not name its lens"},
		{"Nikon/D90", "18.0-55.0 mm f/3.5-5.6", 18, `!may be "Nikon AF`},
		{"Nikon/D750", "58.0 mm f/1.4", 58, "!or another"},
		{"Nikon/D750", "50mm f/1.4G", 50, `!"Sigma 50mm`},
		{"Nikon/D750", "24mm f/1.4G", 24, "!or another"},
		{"Canon/EOS 20D", "17-85mm", 17, "!or another"},
		{"Canon/EOS 550D", "EF-S18-55mm f/3.5-5.6 II", 18, `!no lens "EF-S18-55mm f/3.5-5.6 II"`},
		{"Canon/EOS 550D", "EF75-300mm f/4-5.6", 75, "!no lens"},
		{"Canon/EOS 550D", "EF70-200mm f/2.8L IS III USM", 200, "!no lens"},
		{"Canon/EOS 550D", "30mm F1.4 DC HSM | Art 013", 30, "!no lens"},
		{"Sony/ILCE-7M3", "FE 24-70mm F2.8 GM III", 24, "!no lens"},
		{"Sony/ILCE-6000", "E 35mm F1.4", 35, "!no lens"},
		{"Sony/ILCE-6000", "E 24mm F1.8", 24, "!no lens"},
		{"Panasonic/DMC-G3", "LUMIX G VARIO 14-42/F3.5-5.6", 14, "!no lens"},
		{"Canon/EOS 550D", "EF70-200mm f/4L USM", 280, "!at the file's focal length, 280 mm"},
		{"Canon/EOS 550D", "EF-S18-55mm f/3.5-5.6 IS II", 0, "!is a zoom"},
		{"Canon/EOS R5", "EF-S18-55mm f/3.5-5.6 IS II", 18, "!only on a smaller sensor"},
		{"Canon/EOS 551D", "EF-S18-55mm f/3.5-5.6 IS II", 18, `!no camera "Canon EOS 551D"`},
	})
}

func TestLensesAreFoundAsPeopleTypeThem(t *testing.T) {
	const isII = "Canon EF-S 18-55mm f/3.5-5.6 IS II"
	check(t, true, []row{
		{"Canon/EOS 550D", "  canon ef-s  18-55MM\tF/3.5-5.6 is ii\r\n", 18, isII},
		{"Canon/EOS 550D", "efs18-55mmf3.5-5.6isii", 18, isII},
		{"Canon/EOS 550D", "Canon EF S 18 – 55 mm 1:3,5-5,6 IS II", 18, isII},
		{"Canon/EOS 550D", "18-55 3.5-5.6 IS II", 18, isII},
		{"Canon/EOS 551D", "canon 18-55 is ii", 18, isII},
		{"Canon/EOS 550D", "sigma 35 1.4", 0, "Sigma 35mm f/1.4 DG HSM"},
		{"Sony/ILCE-6000", "samyang 12mm f2", 50, "!may be"},
		{"Sony/ILCE-6000", "samyang 12mm f2 ncs", 50, "Samyang 12mm f/2.0 NCS CS"},
		{"Sony/ILCE-7", "voigtlander 15mm iii", 0, "Voigtländer Super Wide-Heliar 15mm f/4.5 III"},
		{"Sony/ILCE-7", "Helios-44 58mm f/2", 0, "Helios-44 58mm 1:2"},
		{"Nikon/D3300", "nikon 18-55 vr ii", 18, "Nikon AF-S DX VR Nikkor 18-55mm f/3.5-5.6G II"},
		{"GoPro/HERO6 Black", "hero4 black", 3, "HERO4 black"},
		{"Canon/PowerShot G2", "geobartic", 7, "Canon PowerShot G2 & compatibles, with Geobartic 0.5x converter"},
		{"Fujifilm/X100V", "WCL-X100", 23, "X100V & compatibles, with WCL-X100"},

		{"Canon/EOS 550D", "canon 18-55", 18, `!may be "Canon EF-S 18-55mm f/3.5-5.6", "Canon EF-S 18-55mm f/3.5-5.6 I`},
		{"Canon/EOS 550D", "Cannon EF-S 18-55mm f/3.5-5.6 IS II", 18, `!did you mean "` + isII},
		{"Canon/EOS 550D", "Laowa 75mm f/2.0", 75, "!no lens"},
		{"Canon/EOS 550D", "Canon EF 70-200mm f/2.8L IS III USM", 200, "!no lens"},
		{"Canon/EOS 550D", isII, 200, "!at the file's focal length"},
		{"Canon/EOS 550D", isII, 0, "!is a zoom"},
		{"Canon/EOS 550D", " ?\n", 18, "!no lens"},
	})
}

func TestTheCalibrationSuitsTheSensor(t *testing.T) {
	db := loaded(t)
	for _, test := range []struct {
		row
		crop, distortion, vignetting float32
	}{
		{row{camera: "Canon/EOS 5D", lens: "EF24-105mm f/4L IS USM", focal: 24}, 1, 1, 1},
		{row{camera: "Canon/EOS 550D", lens: "EF24-105mm f/4L IS USM", focal: 24}, 1.613, 1.611, 1}, // 1.611 has distortion alone
		{row{camera: "Canon/EOS 550D", lens: "EF50mm f/1.8 STM"}, 1.613, 1.005, 1.613},
		{row{camera: "Canon/EOS 551D", lens: "EF24-105mm f/4L IS USM", focal: 24}, 1, 1, 1},
		{row{camera: "Canon/EOS 551D", lens: "EF-S18-55mm f/3.5-5.6 IS II", focal: 24}, 1.611, 1.611, 1.611},
	} {
		c, err := db.choose(test.shot(true))
		if err != nil {
			t.Fatal(err)
		}
		if float32(c.crop) != test.crop || c.distortion.crop != test.distortion || c.vignetting.crop != test.vignetting {
			t.Errorf("%v: got %v, %v and %v", test, c.crop, c.distortion.crop, c.vignetting.crop)
		}
	}
	wide := row{camera: "Panasonic/DMC-LX3"}.shot(false)
	wide.Width, wide.Height = 2232, 3968
	if got := db.camera(wide).variant; got != "16:9" {
		t.Errorf("a picture of 9:16 is taken for the variant %q", got)
	}
}

// The database holds makes and models as files do, so each is written into a file for LibRaw to rename.
func TestEveryCameraIsFoundByLibRawsName(t *testing.T) {
	db := loaded(t)
	raw, err := libraw.Load()
	if err != nil {
		t.Skip(err)
	}
	path := filepath.Join(t.TempDir(), "camera.dng")
	for _, c := range db.cameras {
		if c.variant != "" {
			continue
		}
		names := ifd.Directory{271: ifd.Text(c.maker), 272: ifd.Text(c.model), 50708: ifd.Text(c.model)}
		file, err := raw.Unpack(dngtest.DNG{Width: 32, Height: 32, Pattern: "RGGB", More: names}.Write(t, path))
		if err != nil {
			t.Errorf("%s %s: %v", c.maker, c.model, err)
			continue
		}
		read := file.Shot()
		file.Close()
		if found := db.camera(Shot{Make: read.Make, Model: read.Model, Width: 3, Height: 2}); found == nil || found.mount != c.mount || found.crop != c.crop {
			t.Errorf("%q %q is read as %q %q, and found as %+v", c.maker, c.model, read.Make, read.Model, found)
		}
	}
}

// bodyFor returns a camera with a lens's first mount, or nil.
func (db *database) bodyFor(l *lens) *camera {
	if i := slices.IndexFunc(db.cameras, func(c *camera) bool { return c.mount == l.mounts[0] }); i >= 0 {
		return db.cameras[i]
	}
	return nil
}

func TestEveryLensIsFoundByItsOwnName(t *testing.T) {
	db := loaded(t)
	random := rand.New(rand.NewPCG(3, 4))
	for _, l := range db.lenses {
		typed := []string{strings.ToUpper(l.title), strings.ToLower(l.title), strings.ReplaceAll(l.title, " ", "  "), strings.ReplaceAll(l.title, " ", "")}[random.IntN(4)]
		if found, err := db.search(Shot{Lens: typed, Named: true}, nil); !slices.Contains(found, l) {
			t.Errorf("%q, typed: %v", typed, err)
		}
		if c := db.bodyFor(l); c != nil && !db.fixedLens(c) && !rangeOnly.MatchString(l.title) {
			if found, err := db.search(Shot{Lens: l.title}, c); !slices.Contains(found, l) {
				t.Errorf("%q, in a file: %v", l.title, err)
			}
		}
	}
}

// An invented lens is a real one with another focal length, aperture, version or maker.
func TestInventedLensesAreNotFound(t *testing.T) {
	db := loaded(t)
	random := rand.New(rand.NewPCG(5, 6))
	tried := 0
	for _, l := range db.lenses {
		c := db.bodyFor(l)
		if c == nil || db.fixedLens(c) || !strings.Contains(l.title, "mm f/") {
			continue
		}
		invented := []string{
			strings.Replace(l.title, "mm f/", "7.5mm f/", 1),
			strings.Replace(l.title, "mm f/", "mm f/3", 1),
			l.title + " Mark VII",
			"Acme " + strings.TrimPrefix(l.title, unix.BytePtrToString(l.maker)),
		}[random.IntN(4)]
		tried++
		if found, err := db.search(Shot{Lens: invented, Named: tried%4 == 0}, c); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q is found as %s", invented, titles(found))
		}
	}
	if tried < 500 {
		t.Errorf("only %d were tried", tried)
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"EF-S18-55mm f/3.5-5.6 IS II", "LEICA DG 8-18/F2.8-4.0", "Distagon T* 2,8/21", "sigma 35 1.4", "\xff;1 2", "lens"} {
		f.Add("EOS 550D", seed, true, 18.0)
	}
	db := loaded(f)
	f.Fuzz(func(t *testing.T, model, lens string, named bool, focal float64) {
		_, err := db.choose(Shot{Make: "Canon", Model: model, Lens: lens, Named: named, FocalLength: measured(focal), Width: 3, Height: 2})
		if err != nil && (!errors.Is(err, ErrUnknown) || strings.ContainsAny(fmt.Sprint(err), "\r\n\x1b")) {
			t.Error(err)
		}
	})
}

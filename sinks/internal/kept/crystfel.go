package kept

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// crystFELGeometry returns the .geom of a master. The flags leave out the pixels that Baton does not count.
func crystFELGeometry(f Format, setup *geometry.Setup, peaks bool) string {
	var text strings.Builder
	key := func(name string, value any) { fmt.Fprintf(&text, "%s = %v\n", name, value) }
	if setup.Beam.Nominal != 0 {
		key("wavelength", wavelength+" A")
	} else {
		key("wavelength", fmt.Sprint(setup.Beam.Wavelength, " A"))
	}
	key("adu_per_photon", 1)
	key("data", framesPath)
	key("dim0", "%")
	key("dim1", "ss")
	key("dim2", "fs")
	if peaks {
		key("peak_list", "/entry/peaks")
		key("peak_list_type", "cxi")
	}
	// CrystFEL compares floats, which cannot tell the last few hundred values of 32 bits apart.
	const widest = 2_000_000_000
	ceiling := int64(1)<<(8*f.Sample.Bytes()) - 1
	least, floored := f.floor()
	if !f.unsigned() {
		if ceiling /= 2; !floored {
			least = -ceiling
		}
	}
	if f.Series.Limit > 0 {
		ceiling = min(ceiling, f.Series.Limit)
	}
	key("flag_lessthan", max(least, -widest))
	key("flag_morethan", min(ceiling-1, widest))
	if f.mask() != nil {
		key("mask0_data", maskPath)
		key("mask0_goodbits", "0x0")
		key("mask0_badbits", "0xFFFF")
	}
	return text.String() + crystfel.FormatPanels(setup.Panels)
}

// An eventList is the rows that the .lst has yet to get.
type eventList []int

func (l *eventList) add(row int) { *l = append(*l, row) }

// take names the master by its whole path, since CrystFEL starts any other from where it runs.
func (l *eventList) take(master string) string {
	master, _ = filepath.Abs(master)
	var text strings.Builder
	for _, row := range *l {
		fmt.Fprintf(&text, "%s //%d\n", master, row)
	}
	*l = (*l)[:0]
	return text.String()
}

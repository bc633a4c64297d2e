package detector

import (
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// These five results have places that released formats promise, so each has a view with two methods
// that the sinks look for: PromisedRank orders them before all other columns, and Record fills their part of
// the NeXus layout. A new result needs no view and neither method, only its tags.
const (
	rankOfStats = iota
	rankOfChecksum
	rankOfSpots
	rankOfRegions
	rankOfProfile
)

// Results declares [Stats].
func (Preprocess) Results() []modules.Result {
	return []modules.Result{{Value: Stats{}, View: viewStats}}
}

type statsView struct {
	Masked    int     `result:"masked" width:"8" help:"Pixels that are masked."`
	Error     int     `result:"error" width:"8" help:"Pixels that hold the error marker."`
	Saturated int     `result:"saturated" width:"9" help:"Pixels at or above the limit."`
	Valid     int     `result:"valid" hide:"json,csv,table,report" help:"All other pixels."`
	Min       float64 `result:"min" unit:"counts" whole:"true" width:"4" help:"The least valid pixel."`
	Max       float64 `result:"max" unit:"counts" whole:"true" width:"8" help:"The greatest valid pixel."`
	Sum       any     `result:"sum" unit:"counts" whole:"true" width:"11" help:"The sum of the valid pixels."`

	stats Stats
}

func viewStats(value any) any {
	s := value.(Stats)
	view := &statsView{Masked: s.Masked, Error: s.Error, Saturated: s.Saturated, Valid: s.Valid, Min: math.NaN(), Max: math.NaN(), stats: s}
	if s.Valid > 0 {
		view.Min, view.Max, _ = s.Figures()
	}
	if view.Sum = &view.stats.Sum; s.Float {
		view.Sum = &view.stats.FloatSum
	}
	return view
}

func (*statsView) PromisedRank() int { return rankOfStats }

func (v *statsView) Record(frame *nexus.Frame) { frame.Stats = (*nexus.Stats)(&v.stats) }

// Results declares [CRC32].
func (Checksum) Results() []modules.Result {
	return []modules.Result{{Value: CRC32(0), View: func(value any) any { return checksumView{hex32(uint32(value.(CRC32)))} }}}
}

type checksumView struct {
	CRC32 string `result:"crc32" width:"8" hide:"file" help:"zlib's CRC-32 of the little-endian pixels, in hexadecimal."`
}

func hex32(value uint32) string { return hex.EncodeToString(binary.BigEndian.AppendUint32(nil, value)) }

func (checksumView) PromisedRank() int { return rankOfChecksum }

// Results declares [SpotList].
func (s Spots) Results() []modules.Result {
	result := modules.Result{Value: SpotList{}, View: func(value any) any {
		list := value.(SpotList)
		view := &spotsView{Strong: list.Strong, Spots: list.Spots, Hit: list.Hit, Resolution: list.Resolution}
		if s.Checksum {
			view.CRC32 = hex32(list.StrongCRC32)
		}
		return view
	}}
	if !s.Checksum {
		result.Omit = []string{"strong_crc32"}
	}
	return []modules.Result{result}
}

type spotsView struct {
	Strong     int     `result:"strong" width:"7" help:"Strong pixels, before any filter."`
	Spots      []Spot  `result:"spots" lines:"count" width:"5" help:"The spots that passed the filters."`
	Hit        bool    `result:"hit" width:"5" help:"Whether there are at least hit_spots."`
	Resolution float64 `result:"resolution" unit:"angstrom" unknown:"0" digits:"7" decimals:"2" width:"10" help:"What the outermost twentieth of a hit's spots reaches."`
	CRC32      string  `result:"strong_crc32" width:"12" hide:"file" help:"With checksum, the CRC-32 of one byte a pixel, 1 where strong."`
}

func (*spotsView) PromisedRank() int { return rankOfSpots }

func (v *spotsView) Record(frame *nexus.Frame) {
	list := kernels.View[nexus.Spot](kernels.AsBytes(v.Spots))
	frame.Spots = &nexus.Spots{Strong: v.Strong, Hit: v.Hit, Resolution: v.Resolution, List: list, Lasting: true}
}

// The view of one list of spots as the other holds while this compiles.
var _ = nexus.Spot(Spot{})

// Results declares [RegionSums].
func (r Regions) Results() []modules.Result {
	labels := make([]string, len(r.Regions))
	for i, region := range r.Regions {
		labels[i] = region.Label()
	}
	view := func(value any) any { return r.view(value.(RegionSums), labels) }
	return []modules.Result{{Value: RegionSums{}, Name: "regions", Help: "A record for each region.", Labels: labels, View: view}}
}

type regionsView []regionView

type regionView struct {
	Name      string  `result:"name" hide:"csv,table" help:"The region's name, or else its text."`
	Sum       any     `result:"sum" unit:"counts" whole:"true" width:"11" help:"The sum of the valid pixels."`
	Count     int64   `result:"count" hide:"table,report" help:"Valid pixels."`
	Saturated int64   `result:"saturated" hide:"table,report" help:"Saturated pixels."`
	Max       float64 `result:"max" unit:"counts" whole:"true" hide:"table,report" help:"The greatest pixel."`
	X         float64 `result:"x" unit:"pixel" digits:"7" hide:"table,report" help:"The centre of the counts, across."`
	Y         float64 `result:"y" unit:"pixel" digits:"7" hide:"table,report" help:"The centre of the counts, down."`

	sum *RegionSum
}

// view takes the labels of the settings, since spelling one out costs more than all the rest.
func (r Regions) view(sums RegionSums, labels []string) regionsView {
	view := make(regionsView, len(sums))
	for i := range sums {
		s := &sums[i]
		view[i] = regionView{Sum: &s.Sum, Count: s.Count, Saturated: s.Saturated, Max: math.NaN(), X: s.X, Y: s.Y, sum: s}
		if s.Float {
			view[i].Sum = &s.FloatSum
		}
		if i < len(labels) && s.Region == r.Regions[i] {
			view[i].Name = labels[i]
		} else {
			view[i].Name = s.Region.Label()
		}
		if s.Count+s.Saturated > 0 {
			_, view[i].Max = s.Figures()
		}
	}
	return view
}

func (regionsView) PromisedRank() int { return rankOfRegions }

func (v regionsView) Record(frame *nexus.Frame) {
	for _, r := range v {
		frame.Regions = append(frame.Regions, nexus.Region{
			Name: r.Name, Sum: r.sum.Sum, Count: r.Count, Saturated: r.Saturated, Max: r.sum.Max, X: r.X, Y: r.Y,
			Float: r.sum.Float, FloatSum: r.sum.FloatSum, FloatMax: r.Max,
		})
	}
}

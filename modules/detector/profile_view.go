package detector

import (
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/modules"
)

// Results declares [RadialProfile].
func (p Profile) Results() []modules.Result {
	result := modules.Result{Value: RadialProfile{}, Name: "profile", Help: "Bins of equal width, or of equal ratio.", View: viewProfile}
	for _, field := range []struct {
		name   string
		filled bool
	}{{"mean", p.corrects()}, {"error", p.hasErrors()}, {"log", p.Log}} {
		if !field.filled {
			result.Omit = append(result.Omit, "profile."+field.name)
		}
	}
	return []modules.Result{result}
}

// corrects reports whether a bin's mean is anything but its sum over its count, or has an error.
func (p Profile) corrects() bool {
	return p.SolidAngle || p.polarises() || p.Corrections != Corrections{} || p.Background != nil || p.Transmission != 0 || p.Scale != 0 || p.hasErrors()
}

type profileView struct {
	Unit  string    `result:"unit" hide:"csv,table" help:"The axis: q, q_nm, 2theta, d or r."`
	Min   float64   `result:"min" digits:"7" hide:"table,report" help:"The lower edge of the first bin."`
	Max   float64   `result:"max" digits:"7" hide:"table,report" help:"The upper edge of the last bin."`
	Sum   []float64 `result:"sum" unit:"counts" whole:"true" digits:"7" help:"The sum of each bin's valid pixels, less the dark."`
	Count []float64 `result:"count" whole:"true" digits:"7" help:"Each bin's valid pixels."`
	Mean  []float64 `result:"mean" unit:"counts" digits:"7" help:"With a correction or errors, each bin's corrected mean."`
	Error []float64 `result:"error" unit:"counts" digits:"7" help:"With errors, the standard error of each mean."`
	Log   bool      `result:"log" hide:"table,report" help:"With log, true: the bins have equal ratios."`

	profile RadialProfile
}

func viewProfile(value any) any {
	p := value.(RadialProfile)
	bins := p.Len()
	numbers := make([]float64, 3*bins)
	view := &profileView{
		Unit: p.Unit, Min: p.Min, Max: p.Max, Log: p.Log, profile: p,
		Sum: numbers[:bins], Count: numbers[bins : 2*bins], Mean: numbers[2*bins:],
	}
	if p.HasErrors {
		view.Error = make([]float64, bins)
	}
	for i := range bins {
		sums := p.binSums(i)
		measured := p.measure(sums, i)
		if view.Sum[i], view.Count[i], view.Mean[i] = sums.Signal, sums.Pixels, measured.Intensity; p.HasErrors {
			view.Error[i] = measured.Error
		}
	}
	return view
}

func (*profileView) PromisedRank() int { return rankOfProfile }

func (v *profileView) Record(frame *nexus.Frame) {
	p := v.profile
	stored := &nexus.Profile{Unit: p.Unit, Min: p.Min, Max: p.Max, Log: p.Log, Mean: v.Mean, Errors: v.Error, Cake: storedCake(p)}
	if p.Sums != nil {
		stored.Signal, stored.Pixels = v.Sum, v.Count
	} else {
		stored.Sum, stored.Count = make([]int64, len(p.Bins)), make([]int64, len(p.Bins))
	}
	for i, bin := range p.Bins {
		stored.Sum[i], stored.Count[i] = bin.Sum, bin.Count
	}
	frame.Profile = stored
}

func storedCake(p RadialProfile) *nexus.Cake {
	if p.Cake == nil {
		return nil
	}
	cake := &nexus.Cake{Mean: make([]float32, len(p.Cake))}
	cake.Min, _ = p.SectorRange(0)
	if _, cake.Max = p.SectorRange(p.Sectors() - 1); p.HasErrors {
		cake.Errors = make([]float32, len(p.Cake))
	}
	for sector := range p.Sectors() {
		for bin := range p.Len() {
			cell, at := p.Cell(sector, bin), sector*p.Len()+bin
			if cake.Mean[at] = float32(cell.Intensity); p.HasErrors {
				cake.Errors[at] = float32(cell.Error)
			}
		}
	}
	return cake
}

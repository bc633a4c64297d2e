package detector

import (
	"fmt"

	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector/internal/pixelrule"
)

// Stats counts the pixels of a frame. Min, Max and Sum are over the valid ones, and 0 if there is none.
type Stats struct {
	Masked, Error, Saturated, Valid int
	Min, Max                        int32
	Sum                             int64

	// Float says that the pixels are floats. These three then stand for Min, Max and Sum, which are 0.
	Float                        bool
	FloatMin, FloatMax, FloatSum float64
}

// Figures returns the least and the greatest valid pixel and the sum of all, whatever their type.
func (s Stats) Figures() (least, greatest, sum float64) {
	if s.Float {
		return s.FloatMin, s.FloatMax, s.FloatSum
	}
	return float64(s.Min), float64(s.Max), float64(s.Sum)
}

// Format prints the counts, and those three figures that the pixels' type has.
func (s Stats) Format(to fmt.State, verb rune) {
	var shown any = printedStats[int64]{s.Masked, s.Error, s.Saturated, s.Valid, int64(s.Min), int64(s.Max), s.Sum}
	if s.Float {
		shown = printedStats[float64]{s.Masked, s.Error, s.Saturated, s.Valid, s.FloatMin, s.FloatMax, s.FloatSum}
	}
	_, _ = fmt.Fprintf(to, fmt.FormatString(to, verb), shown) // the caller's own printing reports a failure
}

type printedStats[T int64 | float64] struct {
	Masked, Error, Saturated, Valid int
	Min, Max, Sum                   T
}

// readStats gives each frame its statistics, unless its record says that it did not decode.
func readStats(records []preprocess.Record, file string, onGPU bool, stats func(frame int) Stats) modules.Reading {
	values := make([]any, len(records))
	for i, record := range records {
		switch {
		case record.BadBlock == 0:
			values[i] = stats(i)
		case onGPU:
			return modules.Reading{Rejected: true}
		default:
			values[i] = fmt.Errorf("%w: %s: LZ4 block %d of the chunk does not decode", messages.ErrDamaged, file, record.BadBlock-1)
		}
	}
	return modules.Reading{Values: values}
}

func statsOf(record preprocess.Record, pixels int) Stats {
	stats := Stats{Masked: int(record.Masked), Error: int(record.Error), Saturated: int(record.Saturated), Sum: record.Sum}
	stats.Valid = pixels - stats.Masked - stats.Error - stats.Saturated
	if least, greatest, ok := record.Range(); ok {
		stats.Min, stats.Max = least, greatest
	}
	return stats
}

func judgedStats(judging *pixelrule.Params, result []byte, frame int) Stats {
	total, whole := judging.Total(result, frame)
	stats := Stats{Masked: int(total.Masked), Error: int(total.Error), Saturated: int(total.Saturated), Valid: int(total.Valid), Float: judging.Float()}
	switch {
	case stats.Valid == 0:
	case stats.Float:
		stats.FloatMin, stats.FloatMax, stats.FloatSum = total.Min, total.Max, total.Sum
	default:
		stats.Min, stats.Max, stats.Sum = int32(total.Min), int32(total.Max), whole
	}
	return stats
}

// Package bench times detector workloads through the actors, and checks every result as it does.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Mode says where the chunk starts and what is made of it.
type Mode string

// The modes. All but Statistics and the limits write the whole int32 frame.
const (
	Resident   Mode = "resident"   // the chunk is on the device
	Host       Mode = "host"       // it is in pinned memory
	File       Mode = "file"       // it is in an HDF5 file in the page cache
	Alone      Mode = "alone"      // as Host, one frame at a time, from its announcement to its result
	Statistics Mode = "statistics" // as Resident, with no int32 frame
	Analysis   Mode = "analysis"   // as Host, with spots by dispersion and a radial profile

	// The two parts of Analysis.
	AnalysisKernels Mode = "analysis-kernels" // as Resident, with the profile and the joined strong pixels, which stay on the device
	Join            Mode = "join"             // the time of one core to make spots of what the device has listed

	// The limits, which do one part of the work and compute nothing.
	Upload Mode = "upload" // the chunk goes from pinned memory to a GPU
	Write  Mode = "write"  // the device fills an int32 frame with zeros
	Pread  Mode = "pread"  // every core reads chunks from the page cache, with no actors
)

// A Figure is one measurement.
type Figure struct {
	Workload string `json:"workload"`
	Device   string `json:"device"`
	Mode     Mode   `json:"mode"`

	// Micros is the median over the rounds of the time for a frame.
	Micros float64 `json:"us"`

	// Bytes is the size of the chunk, and Pixels that of the frame.
	Bytes  int `json:"bytes"`
	Pixels int `json:"pixels"`

	// Batch is how many frames a batch held.
	Batch int `json:"batch,omitzero"`
}

const (
	rounds = 5

	// A round has at least so many batches, and the warm-up fills the pools with four times as many.
	roundBatches = 8
)

// Measure checks a workload's pixels in one mode, and then times it in rounds of at least the given length.
func Measure(ctx context.Context, system *baton.System, w *Workload, mode Mode, round time.Duration) (figure Figure, err error) {
	source, err := w.feed(system, mode)
	if err != nil {
		return Figure{}, err
	}
	m := &measurement{system: system, workload: w, mode: mode, source: source}
	if mode == Pread {
		m.devices = []string{"cpu"}
		m.micros, err = source.(*files).timeReads(len(w.chunk), round)
	} else if err = m.checkPixels(ctx); err == nil {
		err = m.time(ctx, round)
	}
	_, flushErr := system.Flush()
	if err = errors.Join(err, source.Close(), flushErr); err != nil {
		return Figure{}, fmt.Errorf("%s, %s: %w", w.Name, mode, err)
	}
	slices.Sort(m.micros)
	slices.Sort(m.devices)
	return Figure{
		Workload: w.Name, Device: strings.Join(m.devices, ","), Mode: mode, Micros: m.micros[rounds/2],
		Bytes: len(w.chunk), Pixels: w.format.Width * w.format.Height, Batch: m.batch,
	}, nil
}

func (w *Workload) feed(system *baton.System, mode Mode) (feed, error) {
	switch mode {
	case Resident, Statistics, Write, AnalysisKernels:
		return &resident{workload: w}, nil
	case File, Pread:
		return openFiles(w)
	default:
		return &pinned{workload: w, system: system, single: mode == Alone}, nil
	}
}

type measurement struct {
	system   *baton.System
	workload *Workload
	mode     Mode
	source   feed

	devices []string
	micros  []float64
	batch   int
}

// each checks every frame's statistics, and calls visit at the end of each batch until it returns false.
func (m *measurement) each(ctx context.Context, graph []modules.Module, window int, visit func(*baton.Result) (bool, error)) error {
	pipe, err := m.system.Pipeline(graph...)
	if err != nil {
		return err
	}
	defer pipe.Close()
	for result, err := range pipe.Stream(ctx, m.source, baton.WithWindow(window)) {
		if err == nil {
			err = m.check(result)
		}
		if err != nil {
			return err
		}
		if result.Index == result.Input.Frames-1 {
			if more, err := visit(result); !more || err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *measurement) check(result *baton.Result) error {
	if result.Err != nil {
		return result.Err
	}
	if _, isLimit := baton.Value[limit](result); isLimit {
		return nil
	}
	if stats, _ := baton.Value[detector.Stats](result); stats != m.workload.stats {
		return fmt.Errorf("the statistics are %+v, and should be %+v", stats, m.workload.stats)
	}
	if sum, ok := baton.Value[detector.CRC32](result); ok && sum != m.workload.crc32 {
		return fmt.Errorf("the pixels have the CRC-32 %08x, and should have %08x", sum, m.workload.crc32)
	}
	for _, step := range result.Steps {
		if step.Cached || step.Kernels == 0 {
			return fmt.Errorf("%s was not computed for every frame", step.Node)
		}
		if step.Fallback != nil {
			return fmt.Errorf("%s fell back to the CPU: %w", step.Node, step.Fallback)
		}
	}
	return nil
}

func (m *measurement) preprocess(statsOnly bool) modules.Module {
	return detector.Preprocess{Saturation: m.workload.format.Series.Limit, StatsOnly: statsOnly}
}

func (m *measurement) checkPixels(ctx context.Context) error {
	graph := []modules.Module{m.preprocess(false), detector.Checksum{}}
	return m.each(ctx, graph, 1, func(*baton.Result) (bool, error) { return false, nil })
}

func (m *measurement) time(ctx context.Context, round time.Duration) error {
	graph, window := []modules.Module{m.preprocess(m.mode == Statistics)}, 0
	spots := detector.Spots{Algorithm: detector.Dispersion}
	switch m.mode {
	case Analysis:
		graph = append(graph, spots, detector.Profile{})
	case AnalysisKernels:
		graph = append(graph, detector.Profile{}, spots.Expand()[0])
	case Join:
		graph, window = append(graph, spots), 1
	case Upload, Write:
		graph = []modules.Module{limit{Write: m.mode == Write}}
	case Alone:
		window = 1
	}
	start, batches, frames, warm := time.Now(), -3*roundBatches, 0, false
	var timed time.Duration // in the modes that time a part of each batch
	return m.each(ctx, graph, window, func(result *baton.Result) (bool, error) {
		device := result.Device
		switch m.mode {
		case Alone:
			timed += time.Since(m.source.(*pinned).announced)
		case Join:
			last := result.Steps[len(result.Steps)-1]
			timed, device = timed+last.Kernels, last.Device
		}
		if !slices.Contains(m.devices, device) {
			m.devices = append(m.devices, device)
		}
		batches, frames, m.batch = batches+1, frames+result.Input.Frames, max(m.batch, result.Input.Frames)
		if took := time.Since(start); batches >= roundBatches && took >= round {
			if warm {
				took = cmp.Or(timed, took)
				m.micros = append(m.micros, took.Seconds()*1e6/float64(frames))
			}
			start, batches, frames, timed, warm = time.Now(), 0, 0, 0, true
		}
		return len(m.micros) < rounds, nil
	})
}

// Package plan predicts what GPUs and machines would do with a detector's frames.
//
// Its model is calibrated by the output of baton bench, from lines that each time one part of the
// work: the kernels, the bus, the page cache and the finishing of spots. It passes batches through those
// parts on a virtual clock, and several machines through the production coordinator on the simulator's network.
package plan

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Workload is one kind of frame, with what each part of its work costs, in microseconds a frame.
type Workload struct {
	Name, Device  string
	Bytes, Pixels int

	// Kernels is the time of a GPU that has other frames to overlap, and Upload that of its bus.
	// Read is that of a machine's page cache with all cores reading, or 0 if it is unknown.
	Kernels, Upload, Read float64

	// Join is the time of one of the machine's cores, which only analysis takes.
	Join float64

	// Alone is the latency of a single frame from pinned memory, or 0 if it is unknown.
	Alone float64

	// Gap is the time for each batch in which bus and kernels wait for its small transfers and for
	// each other. It is what the host line takes beyond the slower of the two.
	Gap float64

	// Measured has the times of the whole path.
	Measured map[Source]float64

	gapOfOthers, decoding float64
}

// Blind returns the workload as the model knows it without its own measured times, which can then test it.
func (w Workload) Blind() Workload {
	w.Gap, w.Measured = w.gapOfOthers, nil
	return w
}

func (w Workload) batchFrames() int { return min(max(batchPixels/w.Pixels, 1), mostBatchFrames) }

// findGaps gives a workload with no host line the mean gap of the others.
func findGaps(workloads []Workload) {
	var sum, count float64
	for i, w := range workloads {
		if host, known := w.Measured[Host]; known {
			workloads[i].Gap = max(host-max(w.Upload, w.Kernels), 0) * float64(w.batchFrames())
			sum, count = sum+workloads[i].Gap, count+1
		}
	}
	for i := range workloads {
		w := &workloads[i]
		if _, known := w.Measured[Host]; known {
			w.gapOfOthers = max(sum-w.Gap, 0) / max(count-1, 1)
		} else {
			w.gapOfOthers = sum / max(count, 1)
			w.Gap = w.gapOfOthers
		}
	}
}

type line struct {
	Workload, Device, Mode string
	Us                     float64
	Bytes, Pixels          int
}

const (
	maxWorkloads = 1000

	// No real time for a frame is outside these, in microseconds.
	leastTime, mostTime = 1e-3, 1e9
)

// ReadBench returns the workloads that the lines of baton bench --json calibrate on one GPU. That is
// the first in the file if device is empty. The work is preprocessing, and with analysis also spots and a profile.
func ReadBench(r io.Reader, device string, analysis bool) ([]Workload, error) {
	lines, err := readLines(r)
	if err != nil {
		return nil, err
	}
	var workloads []Workload
	for _, l := range lines {
		if device == "" && l.Mode == "upload" && l.Device != "cpu" && !strings.Contains(l.Device, ",") {
			device = l.Device
		}
	}
	if device == "" && slices.ContainsFunc(lines, func(l line) bool { return l.Mode == "upload" }) {
		return nil, errors.New("it times the CPU or several devices at once: run baton bench on one GPU, as with --device cuda:0")
	}
	for _, l := range lines {
		if l.Device != device && l.Mode != "pread" && l.Mode != "join" {
			continue
		}
		at := slices.IndexFunc(workloads, func(w Workload) bool { return w.Name == l.Workload })
		if at < 0 {
			at, workloads = len(workloads), append(workloads, Workload{Name: l.Workload, Device: device, Measured: map[Source]float64{}})
		}
		if at == maxWorkloads {
			return nil, fmt.Errorf("it has more than %d workloads", maxWorkloads)
		}
		workloads[at].take(l, analysis)
	}
	workloads = slices.DeleteFunc(workloads, func(w Workload) bool { return w.Kernels == 0 || w.Upload == 0 || analysis && w.Join == 0 })
	if len(workloads) == 0 {
		needed, modes := "both a resident", Modes
		if analysis {
			needed, modes = "an analysis-kernels, a join", AnalysisModes
		}
		return nil, fmt.Errorf("no workload has %s and an upload line for %s: write them with baton bench --json --mode %s",
			needed, cmp.Or(device, "one GPU"), modes)
	}
	for i, w := range workloads {
		// The alone line is of preprocessing: a frame waits as long as there, and its kernels take longer.
		if w.Alone > 0 && w.decoding > 0 {
			workloads[i].Alone += w.Kernels - w.decoding
		}
	}
	findGaps(workloads)
	return workloads, nil
}

// The modes of baton bench that the model is calibrated by, or compared with.
const (
	Modes         = "resident,upload,pread,alone,host,file"
	AnalysisModes = "resident,upload,pread,alone,analysis,analysis-kernels,join"
)

func readLines(r io.Reader) (lines []line, err error) {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for number := 1; scanner.Scan(); number++ {
		text := bytes.TrimSpace(scanner.Bytes())
		if len(text) == 0 {
			continue
		}
		var l line
		if err := json.Unmarshal(text, &l); err != nil {
			return nil, fmt.Errorf("line %d is not one of baton bench --json: %w", number, err)
		}
		if l.Workload == "" || l.Us < leastTime || l.Us > mostTime || l.Bytes < 1 || l.Pixels < 1 {
			return nil, fmt.Errorf("line %d lacks a workload, or a likely us, bytes or pixels", number)
		}
		if !slices.Contains(strings.Split(Modes+","+AnalysisModes+",statistics,write", ","), l.Mode) {
			return nil, fmt.Errorf("line %d has the mode %q, which baton bench does not know", number, l.Mode)
		}
		lines = append(lines, l)
	}
	return lines, scanner.Err()
}

// take lets a later line replace an earlier one.
func (w *Workload) take(l line, analysis bool) {
	w.Bytes, w.Pixels = l.Bytes, l.Pixels
	switch l.Mode {
	case "resident":
		w.decoding = l.Us
	case "upload":
		w.Upload = l.Us
	case "pread":
		w.Read = l.Us
	case "alone":
		w.Alone = l.Us
	}
	switch {
	case !analysis && l.Mode == "resident", analysis && l.Mode == "analysis-kernels":
		w.Kernels = l.Us
	case !analysis && (l.Mode == string(Host) || l.Mode == string(File)):
		w.Measured[Source(l.Mode)] = l.Us
	case analysis && l.Mode == "analysis":
		w.Measured[Host] = l.Us
	case analysis && l.Mode == "join":
		w.Join = l.Us
	}
}

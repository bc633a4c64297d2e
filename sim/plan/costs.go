// Package plan predicts what GPUs and machines would do with a detector's frames.
//
// Its model is calibrated by the output of baton bench, from lines that each time one part of the
// work: the kernels, the bus and the page cache. It passes batches through those parts on a virtual
// clock, and several machines through the production coordinator on the simulator's network.
package plan

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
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

	// Alone is the latency of a single frame from pinned memory, or 0 if it is unknown.
	Alone float64

	// Measured has the rates of the whole path. The model never reads them.
	Measured map[Source]float64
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
// the first in the file if device is empty.
func ReadBench(r io.Reader, device string) ([]Workload, error) {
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
	for _, l := range lines {
		if l.Device != device && l.Mode != "pread" {
			continue
		}
		at := slices.IndexFunc(workloads, func(w Workload) bool { return w.Name == l.Workload })
		if at < 0 {
			at, workloads = len(workloads), append(workloads, Workload{Name: l.Workload, Device: device, Measured: map[Source]float64{}})
		}
		if at == maxWorkloads {
			return nil, fmt.Errorf("it has more than %d workloads", maxWorkloads)
		}
		workloads[at].take(l)
	}
	workloads = slices.DeleteFunc(workloads, func(w Workload) bool { return w.Kernels == 0 || w.Upload == 0 })
	if len(workloads) == 0 {
		return nil, fmt.Errorf("no workload has both a resident and an upload line for %s: write them with baton bench --json --mode %s",
			cmp.Or(device, "one GPU"), Modes)
	}
	return workloads, nil
}

// Modes are those of baton bench that the model is calibrated by, or compared with.
const Modes = "resident,upload,pread,alone,host,file"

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
		lines = append(lines, l)
	}
	return lines, scanner.Err()
}

// take lets a later line replace an earlier one.
func (w *Workload) take(l line) {
	w.Bytes, w.Pixels = l.Bytes, l.Pixels
	switch l.Mode {
	case "resident":
		w.Kernels = l.Us
	case "upload":
		w.Upload = l.Us
	case "pread":
		w.Read = l.Us
	case "alone":
		w.Alone = l.Us
	case string(Host), string(File):
		w.Measured[Source(l.Mode)] = l.Us
	}
}

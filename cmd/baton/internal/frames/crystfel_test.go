package frames

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

const streamName = "run.stream"

var streamCell = symmetry.Cell{A: 50, B: 50, C: 30, Alpha: 90, Beta: 90, Gamma: 90}

func placedRecord(number int, values ...any) *Record {
	r := recordOf(number, values...)
	r.Origin.Geometry = frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 1e-4, PixelY: 1e-4, BeamX: 10, BeamY: 5}
	return r
}

// toStream consumes records, and then an error if there is one.
func toStream(last error, records ...*Record) (notices string, err error) {
	var stderr bytes.Buffer
	o := Outputs{
		Console: NewConsole(io.Discard, &stderr), CrystFEL: streamName, Results: Results{Inputs: []string{"input.stream"}},
		Graph: []modules.Module{detector.Preprocess{}, detector.Spots{}, crystal.Index{Cell: streamCell, SpaceGroup: "I4"}, crystal.Integrate{}},
	}
	err = Consume(func(yield func(*Record, error) bool) {
		for _, record := range records {
			if !yield(record, nil) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	}, o)
	return stderr.String(), err
}

// chunksOfStream demands a stream that is whole.
func chunksOfStream(t *testing.T) (chunks []*crystfel.Chunk) {
	t.Helper()
	r, err := crystfel.OpenStream(streamName)
	if err != nil {
		t.Fatal(err)
	}
	for chunk, err := r.Next(); !errors.Is(err, io.EOF); chunk, err = r.Next() {
		if chunks = append(chunks, chunk); err != nil {
			t.Fatal(err)
		}
	}
	if cell, lattice := r.Cell(); cell != streamCell || lattice != "I422" || r.Warnings() != nil || r.Close() != nil {
		t.Errorf("the stream has %v and %s; %v", cell, lattice, r.Warnings())
	}
	return chunks
}

func TestEachWholeFrameGetsAChunk(t *testing.T) {
	t.Chdir(t.TempDir())
	lattice := crystal.Lattice{Basis: streamCell.Basis(), Centring: 'I'}
	hit := placedRecord(12)
	hit.Input.Meta = &frame.Meta{Place: frame.Place{File: "data_2.h5", Dataset: "/d", Shape: []uint64{9}, Number: 5}}
	hit.SetValues([]any{
		detector.SpotList{Hit: true, Spots: []detector.Spot{{X: 1.5, Y: 2.5, Resolution: 2, Intensity: 70}}},
		crystal.Indexing{Indexed: true, Lattices: []crystal.Lattice{lattice, lattice, lattice}},
		crystal.Integration{Reflections: []crystal.Reflection{{Intensity: 1}, {Intensity: 2}, {Lattice: 2, Intensity: 3, Polarisation: 0.5}}},
	})
	live := placedRecord(7)
	live.Origin.File, live.Origin.Series, live.Origin.Channel, live.Origin.Geometry.Distance = "ipc://detector", "4", "low", 0.2
	notices, err := toStream(nil, placedRecord(0), new(Record).reset(&baton.Result{Frame: 1, Err: baton.ErrMissing}), hit, live)
	if !errors.Is(err, ErrIncomplete) || strings.Count(notices, "has a new geometry from ipc://detector") != 1 {
		t.Fatal(err, notices)
	}
	var got []string
	for _, chunk := range chunksOfStream(t) {
		text := fmt.Sprintf("%s %s %d %v %v", chunk.File, chunk.Event, chunk.Serial, chunk.Hit, chunk.Peaks)
		for _, c := range chunk.Crystals {
			text += fmt.Sprintf(" %c", c.Centring)
			for _, r := range c.Reflections {
				text += fmt.Sprint(":", r.Intensity)
			}
		}
		got = append(got, text)
	}
	if want := []string{"run.h5 // 1 false []", "data_2.h5 //5 13 true [{1.5 2.5 2 70}] I:1:2 I I:3", "ipc://detector 4/low//7 8 false []"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if text, _ := os.ReadFile(streamName); !bytes.Contains(text, []byte("data = /d\ndim0 = %\n")) || !bytes.Contains(text, []byte("clen = 0.2 m")) {
		t.Errorf("the headers do not follow the frames:\n%s", text)
	}
}

func TestOnlyARunWithFramesReplacesAStream(t *testing.T) {
	t.Chdir(t.TempDir())
	refusal := errors.New("refused")
	if _, err := toStream(refusal); !errors.Is(err, refusal) {
		t.Fatal(err)
	}
	if _, err := os.Stat(streamName); err == nil {
		t.Error("a refused run leaves a file")
	}
	for i, c := range []struct {
		last           error
		frames, chunks int
	}{{context.Canceled, 0, 0}, {nil, 3, 3}, {refusal, 0, 3}, {context.Canceled, 0, 3}, {context.Canceled, 1, 1}} {
		if _, err := toStream(c.last, slices.Repeat([]*Record{placedRecord(0)}, c.frames)...); !errors.Is(err, c.last) {
			t.Fatal(err)
		}
		if got := len(chunksOfStream(t)); got != c.chunks {
			t.Errorf("run %d leaves %d chunks, want %d", i, got, c.chunks)
		}
	}
}

func TestAStreamReplacesNothingElse(t *testing.T) {
	const stream = "CrystFEL stream format 2.3\n"
	for cause, prepare := range map[string]func() error{
		"is an input": func() error {
			return errors.Join(os.WriteFile("input.stream", []byte(stream), 0o666), os.Symlink("input.stream", streamName))
		},
		"is no CrystFEL stream": func() error { return os.WriteFile(streamName, []byte("notes"), 0o666) },
		"not overwritten":       func() error { return os.Mkdir(streamName, 0o777) },
		"another run": func() error {
			other, err := claimStream(streamName, nil)
			if err == nil {
				t.Cleanup(func() { _ = other.Close() })
				_, err = other.Write([]byte(stream))
			}
			return err
		},
	} {
		t.Chdir(t.TempDir())
		if err := prepare(); err != nil {
			t.Fatal(err)
		}
		before, _ := os.ReadFile(streamName)
		_, err := toStream(nil, placedRecord(0))
		if after, _ := os.ReadFile(streamName); err == nil || !strings.Contains(err.Error(), cause) || !bytes.Equal(before, after) {
			t.Errorf("%v, want %q; the file has %q", err, cause, after)
		}
	}
}

func TestAFullDiskLeavesWholeChunks(t *testing.T) {
	t.Chdir(t.TempDir())
	var usual syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: usual.Max})); err != nil {
		t.Fatal(err)
	}
	_, err := toStream(nil, slices.Repeat([]*Record{placedRecord(0, detector.SpotList{Spots: make([]detector.Spot, 30_000)})}, 5)...)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(err, syscall.EFBIG) || strings.Count(err.Error(), "cannot write "+streamName) != 1 || len(chunksOfStream(t)) != 3 {
		t.Errorf("%v, with %d chunks", err, len(chunksOfStream(t)))
	}
}

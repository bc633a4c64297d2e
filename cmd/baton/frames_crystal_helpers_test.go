package main

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// These describe the simulated stills. The detector is 80 mm away, and the beam at its middle.
const (
	stillSide  = 448
	stillsCell = "--cell 58,58,38,90,90,90"
	stillsAt   = "--distance 80mm --pixel-size 150um --wavelength 1 --beam 224,224"

	// stillsFates has b for a blank frame, c for a crystal, and s for a hit whose spots lie on no lattice.
	stillsFates = "bbccsccbcccccccccbcccccccccccccccccccscb"
)

type still struct {
	chunk []byte
	basis symmetry.Basis
}

var simulatedStills = sync.OnceValue(func() (all []still) {
	cell := symmetry.Cell{A: 58, B: 58, C: 38, Alpha: 90, Beta: 90, Gamma: 90}
	e := &stills.Experiment{Cell: cell, Setup: stills.Square(stillSide, 150e-6, 0.08, 1, 0), Mosaic: 0.05, DomainSize: 2000, Background: 0.3}
	random := rand.New(rand.NewPCG(1, 4))
	for _, fate := range stillsFates {
		var one stills.Crystal
		switch fate {
		case 'c':
			one = e.Crystal(random)
		case 's':
			one = e.Strays(random, 40, 500)
		}
		all = append(all, still{bitshuffle.Encode(kernels.AsBytes(e.Frame(random, one)), 2, bitshuffle.LZ4, 0), one.Basis})
	}
	return all
})

// amongStills makes a new folder the current one, with the stills in run.h5. That has no geometry.
func amongStills(t *testing.T) {
	t.Helper()
	if _, err := hdf5.Version(); err != nil {
		t.Skip(err)
	}
	t.Chdir(t.TempDir())
	file, err := h5file.Create("run.h5")
	mustSucceed(t, err)
	file.Group("/entry", "NXentry")
	file.Group("/entry/data", "NXdata")
	table := file.Table("/entry/data/data", h5file.Shape{
		Element: uint16(0), Row: []uint64{stillSide, stillSide}, ChunkRows: 1, Filters: []int{hdf5.FilterBitshuffle},
	})
	for _, one := range simulatedStills() {
		table.AppendChunk(one.chunk)
	}
	mustSucceed(t, file.Close())
}

// expectTrueLattices wants every frame to have a list, of its crystal's lattice in any setting or else of none.
func (l *launch) expectTrueLattices() *launch {
	l.Helper()
	lines := l.lines()
	if len(lines) != len(stillsFates) {
		l.Fatalf("%d lines\n%s", len(lines), &l.stderr)
	}
	for i, line := range lines {
		var found []struct{ Basis symmetry.Basis }
		mustSucceed(l.T, json.Unmarshal([]byte(asJSON(line["lattices"])), &found))
		crystal := stillsFates[i] == 'c'
		if found == nil || line["indexed"] != crystal || crystal != (len(found) == 1) || crystal && !sameLattice(found[0].Basis, simulatedStills()[i].basis) {
			l.Errorf("frame %d is a %c, and has %s", i, stillsFates[i], asJSON(line))
		}
	}
	return l
}

func sameLattice(a, b symmetry.Basis) bool {
	change := a.Times(b.Reciprocal().Transposed())
	for _, row := range change {
		for _, number := range row {
			if math.Abs(number-math.Round(number)) > 0.03 {
				return false
			}
		}
	}
	return math.Abs(change.Volume()-1) < 0.05
}

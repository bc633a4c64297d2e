package integration_test

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// byDIALS returns the reflections of each image.
func byDIALS(t *testing.T, path string) map[string][]crystal.Reflection {
	file, err := os.Open(path)
	check(t, err)
	defer func() { check(t, file.Close()) }()
	text, err := gzip.NewReader(file)
	check(t, err)
	rows, err := csv.NewReader(text).ReadAll()
	check(t, err)
	images := map[string][]crystal.Reflection{}
	for _, row := range rows[1:] {
		var r crystal.Reflection
		_, err := fmt.Sscan(strings.Join(row[1:], " "), &r.HKL[0], &r.HKL[1], &r.HKL[2], &r.X, &r.Y, &r.Intensity, &r.Sigma)
		check(t, err)
		images[row[0]] = append(images[row[0]], r)
	}
	return images
}

// in422 is the same for all the indices that a tetragonal lattice may give one reflection.
func in422(m symmetry.Miller) symmetry.Miller {
	h, k := max(m[0], -m[0]), max(m[1], -m[1])
	return symmetry.Miller{max(h, k), min(h, k), max(m[2], -m[2])}
}

func TestThaumatinAgreesWithDIALS(t *testing.T) {
	folder := corpus.Path(t, "crystals/thaumatin")
	reference := byDIALS(t, filepath.Join(folder, "dials_integrated.csv.gz"))
	source, err := series.Open(t.Context(), []string{filepath.Join(folder, "*.cbf.bz2")}, series.Options{})
	check(t, err)
	defer func() { check(t, source.Close()) }()
	system, err := baton.Start()
	check(t, err)
	defer func() { check(t, system.Close()) }()
	index := crystal.Index{Cell: symmetry.Cell{A: 57.8, B: 57.8, C: 150, Alpha: 90, Beta: 90, Gamma: 90}, SpaceGroup: "P41212"}
	pipe, err := system.Pipeline(detector.Preprocess{}, detector.Spots{},
		modules.Node{Module: index, When: "spots.hit"}, modules.Node{Module: crystal.Integrate{}, When: "index.indexed"})
	check(t, err)
	defer pipe.Close()

	var ours, theirs []float64
	var strong, strongFound float64
	for result, err := range pipe.Stream(t.Context(), source) {
		check(t, err)
		check(t, result.Err)
		found, _ := baton.Value[crystal.Integration](result)
		for _, want := range reference[strings.TrimSuffix(filepath.Base(result.Name), ".bz2")] {
			at := slices.IndexFunc(found.Reflections, func(r crystal.Reflection) bool {
				return in422(r.HKL) == in422(want.HKL) && math.Hypot(float64(r.X-want.X), float64(r.Y-want.Y)) < 5
			})
			if at >= 0 {
				ours, theirs = append(ours, float64(found.Reflections[at].Intensity)), append(theirs, float64(want.Intensity))
			}
			if want.Intensity > 3*want.Sigma {
				if strong++; at >= 0 {
					strongFound++
				}
			}
		}
	}
	correlation := stat.Correlation(ours, theirs, nil)
	t.Logf("a correlation of %.3f, with %g of %g strong reflections", correlation, strongFound, strong)
	if !(correlation >= 0.95) || strong < 2000 || strongFound < 0.9*strong {
		t.Error("want 0.95, with 90%")
	}
}

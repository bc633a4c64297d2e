package centring

import (
	"math"
	"testing"
)

func TestAGridIsFoundInMotorPositions(t *testing.T) {
	still, rows := Motor{"z", make([]float64, 6)}, Motor{"y", []float64{5, 5.001, 5, 6, 6, 6}}
	snake, helix := Motor{"x", []float64{1, 2, 3, 3, 2, 1}}, Motor{"x", []float64{1, 2, 3, 4, 5, 6}}
	got, _ := GridOf([]Motor{still, rows, snake})
	expectEqual(t, "a snake", got, Grid{
		Columns: 3, Rows: 2, Snake: true,
		Origin: Motors{"x": 1, "y": 5, "z": 0}, ColumnStep: Motors{"x": 1, "y": 0, "z": 0}, RowStep: Motors{"x": 0, "y": 1, "z": 0},
	})
	expectEqual(t, "the cell of its frame 3", got.Cell(3), [2]int{2, 1})
	got, _ = GridOf([]Motor{{"x", []float64{1, 2, 3.3, 1, 2, 3.3}}, rows})
	expectEqual(t, "a raster with uneven steps", got, Grid{Columns: 3, Rows: 2})
	for name, motors := range map[string][]Motor{
		"a helical scan":         {helix, helix},
		"a still sample":         {still, still},
		"one motor":              {snake, {"y", []float64{1}}},
		"rows of several widths": {snake, {"y", []float64{5, 5, 6, 6, 6, 7}}},
		"unknown positions":      {snake, {"y", []float64{5, 5, 5, 6, 6, math.NaN()}}},
		"unequal lists":          {{"x", snake.Positions[:5]}, rows},
	} {
		if _, found := GridOf(motors); found {
			t.Errorf("%s is taken for a grid", name)
		}
	}
}

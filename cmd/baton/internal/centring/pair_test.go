package centring

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
)

// A ball is a crystal on a goniometer that turns about x, and carries the motors x, y and z.
type ball struct{ x, y, z, radius float64 }

func (b ball) motors() Motors { return Motors{"x": b.x, "y": b.y, "z": b.z} }

// upright returns a grid of 24 by 24 cells that faces the beam at an angle, and is centred on a point off the axis.
func upright(degrees, step float64) Grid {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return Grid{
		Columns: 24, Rows: 24, Snake: true, Angle: &degrees,
		Origin:     Motors{"x": -11.5 * step, "y": 0.3 - 11.5*step*cos, "z": -0.7 - 11.5*step*sin},
		ColumnStep: Motors{"x": step}, RowStep: Motors{"y": step * cos, "z": step * sin},
	}
}

func transposed(g Grid) Grid {
	g.Columns, g.Rows, g.ColumnStep, g.RowStep = g.Rows, g.Columns, g.RowStep, g.ColumnStep
	return g
}

// shoot scans the balls along g, with spots for the beam's path through them. The scan is told what tell leaves of g.
func shoot(g Grid, tell func(*Grid, *frame.Shot), balls ...ball) *Scan {
	told := g
	tell(&told, &frame.Shot{})
	s := NewScan(told)
	sin, cos := math.Sincos(*g.Angle * math.Pi / 180)
	for i, cell := range path(g) {
		at := func(name string) float64 {
			return g.Origin[name] + float64(cell[0])*g.ColumnStep[name] + float64(cell[1])*g.RowStep[name]
		}
		sample := Sample{Frame: i, Index: i, Shot: frame.Shot{Angle: *g.Angle, HasAngle: true}}
		for _, name := range []string{"x", "y", "z"} {
			sample.Shot.Motors = append(sample.Shot.Motors, frame.Motor{Name: name, Unit: "mm", Position: at(name) + 1e-4*math.Sin(float64(i*i))})
		}
		for _, b := range balls {
			off := math.Hypot(b.x-at("x"), (b.y-at("y"))*cos+(b.z-at("z"))*sin)
			sample.Score += int64(100 * math.Sqrt(max(0, b.radius*b.radius-off*off)))
		}
		sample.Hit = sample.Score > 0
		tell(&Grid{}, &sample.Shot)
		s.Add(sample)
	}
	return s
}

func byGrid(_ *Grid, shot *frame.Shot) { *shot = frame.Shot{} }

func byFrames(g *Grid, _ *frame.Shot) {
	g.Origin, g.ColumnStep, g.RowStep, g.Angle = nil, nil, nil, nil
}

func byMotorsAlone(g *Grid, shot *frame.Shot) { g.Angle, *shot = nil, frame.Shot{} }

func byAnglesAlone(g *Grid, shot *frame.Shot) {
	byFrames(g, shot)
	shot.Motors = nil
}

func expectBalls(t *testing.T, first, second *Scan, tolerance float64, balls ...ball) {
	t.Helper()
	positions, rightAngles := Pair(first, second)
	if !rightAngles || positions == nil || len(positions) != len(balls) {
		t.Fatalf("got %+v and %v for %v", positions, rightAngles, balls)
	}
	for i, b := range balls {
		expectMotors(t, positions[i].Motors, b.motors(), tolerance)
	}
}

func TestTwoGridsFindCrystalsInThreeDimensions(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	near := func(centre float64) float64 { return centre + 4*random.Float64() - 2 }
	for trial := range 96 {
		balls := []ball{{near(-6), near(0), near(3), 3}, {near(6), near(-3), near(0), 2}}
		angle := 360 * random.Float64()
		first, second := upright(angle, 1), upright(angle+[]float64{90, -90, 273}[trial%3], []float64{1, -1, 1.3, -1.3}[trial/3%4])
		if trial/12%2 == 1 {
			first = transposed(first)
		}
		if trial/24%2 == 1 {
			second = transposed(second)
		}
		for _, tell := range []func(*Grid, *frame.Shot){byGrid, byFrames, byMotorsAlone} {
			expectBalls(t, shoot(first, tell, balls...), shoot(second, tell, balls...), 0.3, balls...)
		}
	}
}

func TestCrystalsInTheSameColumnsMakeNoGhosts(t *testing.T) {
	pair := func(want int, balls ...ball) {
		t.Helper()
		expectBalls(t, shoot(upright(0, 1), byGrid, balls...), shoot(upright(90, 1), byGrid, balls...), 0.3, balls[:want]...)
	}
	pair(2, ball{0, 5, -5, 3}, ball{0, -5, 5, 2.6})
	pair(2, ball{0, 5, -5, 3.1}, ball{2, -5, 5, 3})
	pair(0, ball{0, 5, -5, 3}, ball{0, -5, 5, 3}) // twins could be either way round
	pair(1, ball{-6, 0, 0, 3}, ball{6, 0, 40, 2}) // the second is outside a grid
	expectBalls(t, shoot(upright(0, 1), byGrid, ball{0, 0, 0, 5}), shoot(upright(90, 1), byGrid, ball{0.5, 0, 5, 0.9}), 0)
}

func TestALineAcrossAGridFixesAPoint(t *testing.T) {
	b := ball{4.2, 3, -2, 3}
	line := upright(90, 1)
	line.Columns, line.Origin["x"], line.ColumnStep = 1, 5, nil
	for _, line := range []Grid{line, transposed(line)} {
		grid, line := shoot(upright(0, 1), byGrid, b), shoot(line, byGrid, b)
		expectBalls(t, grid, line, 0.2, b)
		expectBalls(t, line, grid, 0.2, b)
	}
}

func TestMotorsAreGivenOnlyWhereTheyFixThePoint(t *testing.T) {
	sameMotors := func(g *Grid, _ *frame.Shot) {
		g.Origin, g.ColumnStep, g.RowStep = Motors{"h": 0, "v": 0}, Motors{"h": 1}, Motors{"v": 1}
	}
	b := ball{2, 3.3, -4.7, 3} // on the corners of cells, so its centre is exact
	for _, tell := range []func(*Grid, *frame.Shot){byAnglesAlone, sameMotors} {
		first, second := shoot(upright(0, 1), tell, b), shoot(upright(90, 1), tell, b)
		positions, _ := Pair(first, second)
		expectEqual(t, "positions", positions, []Position{{CentreOfMass: [3]float64{14, 15, 8}, Total: 2 * first.Crystals()[0].Total}})
	}
	// Each grid names only the motors that it moves, and one that stays.
	own := func(g *Grid, _ *frame.Shot) {
		if across := "y"; g.Angle != nil {
			if *g.Angle == 90 {
				across = "z"
			}
			g.Origin, g.RowStep = Motors{"x": g.Origin["x"], across: g.Origin[across], "omega": *g.Angle}, Motors{across: 1}
		}
	}
	expectBalls(t, shoot(upright(0, 1), own, b), shoot(upright(90, 1), own, b), 1e-9, b)
}

func TestOnlyOneSampleAtRightAnglesIsPaired(t *testing.T) {
	b, other := ball{0, 0, 0, 3}, upright(90, 1)
	other.Sample = "another"
	for _, second := range []Grid{other, upright(0, 1), transposed(upright(0, 1)), upright(45, 1), upright(83, 1), upright(180, 1)} {
		for _, tell := range []func(*Grid, *frame.Shot){byGrid, byFrames, byAnglesAlone} {
			if positions, rightAngles := Pair(shoot(upright(0, 1), tell, b), shoot(second, tell, b)); rightAngles || positions != nil {
				t.Errorf("%+v is paired: %v", second, positions)
			}
		}
	}
}

package filter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/filter"
)

// mixed has members that all need padding before them.
type mixed struct {
	U8    uint8
	I64   int64
	I8    int8
	U16   uint16
	Name  string
	On    bool
	I16   int16
	U32   uint32
	Big   int
	F     float64
	U64   uint64
	I32   int32
	U     uint
	N     int
	Minus int
	Last  uint8
}

var someSettings = mixed{200, -5 << 40, -7, 60_000, "", true, -30_000, 3 << 30, 1<<33 + 9, 0.5, 1<<63 + 5, -9, 1 << 63, 3, -4, 255}

type expression struct {
	code string
	want int32
}

// evaluate has column x of row 0 compute expression x, where c is 0 and the input is 7.
func evaluate(t *testing.T, preamble string, expressions []expression) {
	body := preamble + "switch (x) {\n"
	for x, e := range expressions {
		body += fmt.Sprintf("case %d: return %s;\n", x, e.code)
	}
	f := filter.New(func(_ mixed, _ *filter.Input[uint8], x, _, _ int) int32 { return expressions[x].want }, body+"}\nreturn 0;")
	input := draw(shape(messages.Uint8, len(expressions), 1, 1, 1), func(_, _, _, _ int) uint8 { return 7 })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		got, _ := run(t, driver, planning(f, someSettings), shape(messages.Int32, len(expressions), 1, 1, 1), input)
		for x, e := range expressions {
			if got := kernels.View[int32](got)[x]; got != e.want {
				t.Errorf("%s is %d, want %d", e.code, got, e.want)
			}
		}
	})
}

func TestEachIntegerSettingKeepsItsType(t *testing.T) {
	evaluate(t, "", []expression{
		{"settings.U8", 200}, {"settings.I8", -7}, {"settings.U16", 60_000}, {"settings.I16", -30_000}, {"settings.I32 >> 1", -5},
		{"settings.On", 1}, {"settings.F * 8", 4}, {"settings.Last", 255}, {"(settings.Last += 2)", 1},
		{"settings.I64 >> 40", -5}, {"settings.Big >> 32", 2}, {"settings.Big % 1000", (1<<33 + 9) % 1000},
		{"settings.U32 > 5", 1}, {"settings.U32 >> 30", 3}, {"settings.U32 / 7", 3 << 30 / 7},
		{"settings.U64 >> 62", 2}, {"settings.U > 0", 1},
		{"max(settings.Big, y) >> 32", 2}, {"min(settings.U32, 5)", 5}, {"clamp(y, settings.I64, settings.Big)", 0},
	})
}

func TestSettingsGoWhereverAnIntDoes(t *testing.T) {
	chain := "at(x + settings.N, y, c)"
	for range 40 {
		chain = "max(" + chain + ", at(x, y - settings.N, c))"
	}
	evaluate(t, "int count = 1; // a stray bracket :)\n", []expression{
		{"clamp(y + settings.N, 0, 5)", 3}, {"clamp(9, settings.Minus, settings.N)", 3}, {"clamp (y, 1, settings . N)", 1},
		{"min(settings.N, y)", 0}, {"max(y - 9, settings.Minus)", -4}, {"max(min(settings.N, 9) /* ( */, y)", 3},
		{"min(settings.U8, y + 300)", 200}, {"max(settings.I16, y - 1)", -1}, {"min((int)at(x, y, c), settings.N)", 3},
		{"(min(count++, settings.N), count)", 2}, {"min(settings.F * settings.N, 9.0f) * 2", 3},
		{"abs(settings.Minus)", 4}, {"31 - clz(settings.N)", 1}, {"popcount(settings.Minus)", 30},
		{"as_int(as_float(settings.N + 0x3f800000))", 0x3f800003}, {"ldexp(1.0f, settings.N)", 8},
		{"pow(2.0f, settings.N) + 0.5f", 8}, {"pow(4.0f, settings.F * settings.N) + 0.5f", 8}, {"at(x + settings.N, y + settings.Minus, c) << settings.N", 56},
		{chain, 7},
	})
	evaluate(t, "#define LEAST(a) min(a, y + 9)\n", []expression{{"LEAST(settings.N)", 3}})
}

func TestAMistakeIsFoundOnItsOwnLine(t *testing.T) {
	driver := drivertest.Open(t, kernels.OpenCL)
	f := filter.New(func(mixed, *filter.Input[uint8], int, int, int) uint8 { return 0 }, "int a = min(settings.N, x);\n\nreturn misspelt;")
	m := shape(messages.Uint8, 1, 1, 1, 1)
	planned, err := plan(planning(f, mixed{}), driver.Info().Target, m, picture{Image: m})
	if err == nil {
		err = drivertest.Launch(driver, planned.Launches[0].Kernel, planned.Launches[0].Params, []byte{0}, nil, []byte{0})
	}
	if err == nil || !strings.Contains(err.Error(), ":3:") {
		t.Errorf("got %v", err)
	}
}

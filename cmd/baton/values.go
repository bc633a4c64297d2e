package main

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
)

// keepBytes takes the place of kong's reading of text, which spoils a file's name that is not UTF-8.
// A flag with the tag single may be neither empty nor repeated.
func keepBytes(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err != nil {
		return err
	}
	if single := ctx.Value.Tag.Has("single"); single && token.String() == "" { // as a script's unset variable is
		return errors.New("the value is empty")
	} else if single && target.String() != "" {
		return fmt.Errorf("it takes one value, and has both %s and %s", target, token)
	}
	target.SetString(token.String())
	return nil
}

var negative = regexp.MustCompile(`^-\.?\d`)

// joinNegative joins a flag to a value such as -30:30, which kong would take for short flags.
func joinNegative(args []string) (joined []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return append(joined, args[i:]...)
		}
		if strings.HasPrefix(arg, "--") && !strings.Contains(arg, "=") && i+1 < len(args) && negative.MatchString(args[i+1]) {
			i++
			arg += "=" + args[i]
		}
		joined = append(joined, arg)
	}
	return joined
}

// A byteSize is a flag such as 64MiB or 2GB.
type byteSize int64

// thousands matches a size whose commas part groups of three digits. Any other may be a decimal comma.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?[^\d.,]*$`)

func (b *byteSize) UnmarshalText(text []byte) error {
	if slices.Contains(text, ',') && !thousands.Match(text) {
		return fmt.Errorf("%q has a comma that does not part thousands: write a fraction with a point, as in 1.5GiB", text)
	}
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size above zero, such as 64MiB or 2GB", text)
	}
	*b = byteSize(bytes)
	return nil
}

type aboveZero int

func (n *aboveZero) UnmarshalText(text []byte) error {
	value, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || value <= 0 {
		return fmt.Errorf("%q is not a whole number above zero", text)
	}
	*n = aboveZero(value)
	return nil
}

func parseFinite(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

type positive float64

func (p *positive) UnmarshalText(text []byte) error {
	value, ok := parseFinite(string(text))
	if !ok || value <= 0 {
		return fmt.Errorf("%q is not a number above zero, such as 2.5", text)
	}
	*p = positive(value)
	return nil
}

// A length is in metres, which is also how a number with no unit is read.
type length float64

func (l *length) UnmarshalText(text []byte) error {
	whole := strings.TrimSpace(string(text))
	number := strings.TrimRight(whole, "cmuµμ")
	perMetre := map[string]float64{"": 1, "m": 1, "cm": 100, "mm": 1e3, "um": 1e6, "µm": 1e6, "μm": 1e6}[whole[len(number):]]
	value, ok := parseFinite(number)
	if !ok || value <= 0 || perMetre == 0 {
		return fmt.Errorf("%q is not a length above zero, such as 0.15m, 150mm or 75um", text)
	}
	*l = length(value / perMetre)
	return nil
}

// A pair is two numbers, with a colon or a comma between them.
type pair [2]float64

func (p *pair) UnmarshalText(text []byte) error {
	first, second, _ := strings.Cut(strings.Replace(string(text), ":", ",", 1), ",")
	a, okA := parseFinite(first)
	b, okB := parseFinite(second)
	if !okA || !okB {
		return fmt.Errorf("%q is not two numbers, such as 0.5:30 or 1035.5,1083", text)
	}
	*p = pair{a, b}
	return nil
}

type axisRange pair

func (r *axisRange) UnmarshalText(text []byte) error {
	if err := (*pair)(r).UnmarshalText(text); err != nil || r[0] < r[1] {
		return err
	}
	return fmt.Errorf("%q is not a range from a smaller number to a greater", text)
}

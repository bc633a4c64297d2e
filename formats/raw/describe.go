package raw

import (
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/internal/sys/libraw"
)

const secondGreen = 3

func describe(file *libraw.File, samples libraw.Samples) (*Meta, error) {
	colours, shot := file.Colorimetry(), file.Shot()
	meta := &Meta{
		White: float32(colours.White), ToSRGB: colours.ToSRGB, Orientation: shot.Orientation,
		Facts: factsOf(shot),
	}
	monochrome := !file.Mosaic() && samples.Step == 1
	if file.Mosaic() {
		var ok bool
		if meta.Pattern, ok = findPattern(file); !ok {
			return nil, libraw.Unsupported("a colour filter array that is neither Bayer nor X-Trans")
		}
	}
	meta.Black = blackLevels(file, &meta.Pattern, monochrome)
	if black := slices.Max(meta.Black.Values); black >= meta.White {
		return nil, fmt.Errorf("%w: black level %v is not below white level %v", libraw.ErrCorrupt, black, meta.White)
	}
	if !file.Mosaic() && !monochrome {
		// dcraw takes the least black of four channels, and the unused one has none of its own.
		meta.White += max(float32(min(file.Black(0, 0, Red), file.Black(0, 0, Green), file.Black(0, 0, Blue)))-float32(file.Black(0, 0, secondGreen)), 0)
	}
	meta.CameraBalance, meta.DaylightBalance = balances(colours, meta)
	if monochrome {
		meta.CameraBalance, meta.DaylightBalance = neutral, neutral
		meta.ToSRGB = [3][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	}
	meta.Corrections.EquivalentLength = float64(shot.EquivalentLength)
	meta.Scene.Patches = measurePatches(samples, meta)
	if recorded := colours.Camera[Red] > 0 || colours.Balanced || monochrome; !recorded {
		meta.Scene.Balance = meanBalance(samples, meta)
	}
	return meta, nil
}

// findPattern tries the periods of Bayer and X-Trans over an area in which all of LibRaw's patterns repeat.
func findPattern(file *libraw.File) (Pattern, bool) {
	const side = 48
	var colours [side][side]uint8
	for i := range side * side {
		colour := file.Colour(i%side, i/side)
		if colour == secondGreen {
			colour = Green
		}
		colours[i/side][i%side] = uint8(colour)
	}
	for _, period := range []int{2, MaxPattern} {
		pattern := Pattern{Width: period, Height: period}
		for y := range period {
			copy(pattern.Colours[y][:period], colours[y][:])
		}
		repeats, seen := true, 0
		for i := range side * side {
			colour := colours[i/side][i%side]
			repeats = repeats && pattern.At(i%side, i/side) == int(colour)
			seen |= 1 << colour
		}
		if repeats && seen == 1<<Red|1<<Green|1<<Blue {
			return pattern, true
		}
	}
	return Pattern{}, false
}

// blackLevels folds LibRaw's three kinds of black level, common, by colour and by place, into one.
func blackLevels(file *libraw.File, pattern *Pattern, monochrome bool) Levels {
	width, height := file.BlackPeriod()
	levels := Levels{Width: width, Height: height, Channels: 3}
	if file.Mosaic() {
		levels = Levels{Width: commonMultiple(width, pattern.Width), Height: commonMultiple(height, pattern.Height), Channels: 1}
	}
	for i := range levels.Width * levels.Height {
		x, y := i%levels.Width, i/levels.Width
		for colour := range levels.Channels {
			switch {
			case file.Mosaic():
				colour = file.Colour(x, y)
			case monochrome:
				colour = 0
			}
			levels.Values = append(levels.Values, float32(file.Black(x, y, colour)))
		}
	}
	return levels
}

func commonMultiple(a, b int) int {
	multiple := a
	for multiple%b != 0 {
		multiple += a
	}
	return multiple
}

var neutral = [3]float32{1, 1, 1}

func balances(colours libraw.Colorimetry, meta *Meta) (camera, daylight [3]float32) {
	daylight = relativeToGreen(colours.Daylight, neutral)
	camera = relativeToGreen(colours.Camera, daylight)
	if colours.Balanced {
		for c := range daylight {
			daylight[c] /= camera[c]
		}
		return neutral, daylight
	}
	if meta.Pattern.Width > 0 {
		camera = relativeToGreen(greyCardBalance(&colours.GreyCard, &meta.Pattern), camera)
	}
	return camera, daylight
}

// greyCardBalance returns the multipliers that make the card grey. They are infinite if there is no card.
func greyCardBalance(card *[8][8]uint16, pattern *Pattern) (balance [3]float32) {
	var sums [3]float32
	for y, row := range card {
		for x, value := range row {
			sums[pattern.At(x, y)] += float32(value)
			balance[pattern.At(x, y)]++
		}
	}
	for c := range balance {
		balance[c] /= sums[c]
	}
	return balance
}

// relativeToGreen scales multipliers so that green is 1, or returns otherwise if they are unusable.
func relativeToGreen(multipliers, otherwise [3]float32) [3]float32 {
	green := multipliers[Green]
	for c, multiplier := range multipliers {
		multipliers[c] /= green
		if !(multiplier > 0 && multipliers[c] > 0 && multipliers[c] <= math.MaxFloat32) {
			return otherwise
		}
	}
	return multipliers
}

//go:build !noasm

package vector

// call is a switch, since operands would escape to the heap through a table of functions.
func (r Routine) call(groups int, a, b, c, d *byte) {
	switch r {
	case clamp:
		clampAVX2(groups, a, b, c, d)
	case mix:
		mixAVX2(groups, a, b, c, d)
	case convolve:
		convolveAVX2(groups, a, b, c, d)
	case resample:
		resampleAVX2(groups, a, b, c, d)
	case Transform:
		transformAVX2(groups, a, b, c, d)
	case ToLab:
		toLabAVX2(groups, a, b, c, d)
	case FromLab:
		fromLabAVX2(groups, a, b, c, d)
	case Tone:
		toneAVX2(groups, a, b, c, d)
	case ToneKeeping:
		toneKeepingAVX2(groups, a, b, c, d)
	case Warp:
		warpAVX2(groups, a, b, c, d)
	case ToUint8:
		toUint8AVX2(groups, a, b, c, d)
	case ToUint16:
		toUint16AVX2(groups, a, b, c, d)
	case SplitChroma:
		splitChromaAVX2(groups, a, b, c, d)
	case JoinChroma:
		joinChromaAVX2(groups, a, b, c, d)
	case Binomial:
		binomialAVX2(groups, a, b, c, d)
	case RemoveNoise:
		removeNoiseAVX2(groups, a, b, c, d)
	case TakeLightness:
		takeLightnessAVX2(groups, a, b, c, d)
	case Sharpen:
		sharpenAVX2(groups, a, b, c, d)
	case LocalContrast:
		localContrastAVX2(groups, a, b, c, d)
	case AxisEnergies:
		axisEnergiesAVX2(groups, a, b, c, d)
	case AxisLeanings:
		axisLeaningsAVX2(groups, a, b, c, d)
	case Brightnesses:
		brightnessesAVX2(groups, a, b, c, d)
	case Greens:
		greensAVX2(groups, a, b, c, d)
	case DiagonalEnergies:
		diagonalEnergiesAVX2(groups, a, b, c, d)
	case DiagonalLeanings:
		diagonalLeaningsAVX2(groups, a, b, c, d)
	case Opposites:
		oppositesAVX2(groups, a, b, c, d)
	case ColoursAtGreen:
		coloursAtGreenAVX2(groups, a, b, c, d)
	case Alternate:
		alternateAVX2(groups, a, b, c, d)
	}
}

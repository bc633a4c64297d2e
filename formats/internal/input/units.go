package input

import "strings"

// Angstrom is one ångström in metres.
const Angstrom = 1e-10

// MaxTilt is the most degrees by which a detector may be turned and still count as facing the beam.
// Beyond it, its distance would give wrong resolutions.
const MaxTilt = 1

// Metres returns the length of a unit, or 0 if it is none.
func Metres(unit string) float64 {
	name := strings.TrimSuffix(strings.Replace(strings.ToLower(unit), "meter", "metre", 1), "s")
	switch name {
	case "m", "metre":
		return 1
	case "cm", "centimetre":
		return 1e-2
	case "mm", "millimetre":
		return 1e-3
	case "um", "µm", "μm", "micron", "micrometre":
		return 1e-6
	case "nm", "nanometre":
		return 1e-9
	case "a", "å", "angstrom", "ångström", "angstroem":
		return Angstrom
	case "pm", "picometre":
		return 1e-12
	}
	return 0
}

// Seconds returns the length of a unit of time, or 0 if it is none. No unit is the second.
func Seconds(unit string) float64 {
	return map[string]float64{
		"": 1, "s": 1, "sec": 1, "second": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9,
	}[strings.ToLower(unit)]
}

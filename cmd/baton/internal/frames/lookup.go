package frames

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// NumberIn returns the one number that HDF5 files hold at a place, for all their frames.
func NumberIn(files []string, place string) (float64, error) {
	const alike = 1e-4 // of a camera length, less than a pixel
	var numbers []float64
	for _, name := range files {
		name, _, _ = strings.Cut(name, ":/")
		file, err := hdf5.Open(strings.TrimSuffix(name, ":"), hdf5.ReadMode{})
		if err != nil {
			return 0, fmt.Errorf("%s is no HDF5 file that can be read", name)
		}
		value, err := file.Value(place)
		if err := errors.Join(err, file.Close()); err != nil || value.Numbers == nil {
			return 0, fmt.Errorf("%s has no number there", name)
		}
		numbers = append(numbers[:min(len(numbers), 1)], value.Numbers...)
		for _, number := range numbers {
			if !(math.Abs(number-numbers[0]) <= alike*math.Abs(numbers[0])) {
				return 0, fmt.Errorf("it is both %g and %g", numbers[0], number)
			}
		}
	}
	if numbers == nil {
		return 0, errors.New("no input is given")
	}
	return numbers[0], nil
}

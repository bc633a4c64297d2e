package raw

import (
	"os"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/formats/internal/exifblock"
	"github.com/pixelbaton/baton/internal/sys/libraw"
)

// ReadFacts returns the Facts that a file's [Meta] would have, without unpacking it. Its errors are those
// of [Load], but it does not find damage among the pixels.
func ReadFacts(path string) (exif.Facts, error) {
	library, err := libraw.Load()
	if err != nil {
		return exif.Facts{}, err
	}
	if _, err := identify(path); err != nil {
		return exif.Facts{}, fault(path, err)
	}
	shot, err := library.ReadShot(path)
	if err != nil {
		return exif.Facts{}, fault(path, err)
	}
	return withEXIF(factsOf(shot), path), nil
}

func factsOf(shot libraw.Shot) exif.Facts {
	return exif.Facts{
		Make: shot.Make, Model: shot.Model, Lens: shot.Lens, Artist: shot.Artist, Taken: shot.Taken,
		ISO: float64(shot.ISO), ExposureTime: float64(shot.Shutter),
		FNumber: float64(shot.Aperture), FocalLength: float64(shot.FocalLength),
	}
}

// withEXIF adds the fields that LibRaw does not give. No photo fails for want of them.
func withEXIF(facts exif.Facts, path string) exif.Facts {
	file, err := os.Open(path)
	if err != nil {
		return facts
	}
	defer func() { _ = file.Close() }() // it was only read
	return exifblock.Complete(facts, file)
}

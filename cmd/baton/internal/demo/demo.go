// Package demo writes a synthetic data set as a DECTRIS detector would: a grid scan over small protein
// crystals, with a master file and numbered data files. It knows their cell and their intensities.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

// Options size the data set. A zero field takes its default.
type Options struct {
	// Columns and Rows count the positions of the scan, each a frame. The default is 12 by 8.
	Columns, Rows int

	// Across and Down count the detector's modules. The default, 2 by 4, is an EIGER2 4M.
	Across, Down int
}

// DefaultColumns is the number of frames in a row of the scan, unless Options says otherwise.
const DefaultColumns = 12

const (
	stem          = "baton_demo"
	framesPerFile = 32
)

// Write writes the data set into a folder, and returns the path of its master. The same options give
// the same frames. It replaces an earlier demo, and leaves none behind if it fails.
func Write(ctx context.Context, folder string, options Options) (master string, err error) {
	options = Options{
		cmp.Or(options.Columns, DefaultColumns), cmp.Or(options.Rows, 8), cmp.Or(options.Across, 2), cmp.Or(options.Down, 4),
	}
	if min(options.Columns, options.Rows, options.Across, options.Down) < 1 ||
		max(options.Columns, options.Rows) > 1000 || max(options.Across, options.Down) > 8 {
		return "", errors.New("a demo has 1 to 1000 rows and columns, and 1 to 8 modules across and down")
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	e := newExperiment(options)
	var files []string
	for first := 0; first < e.frames() && err == nil; first += framesPerFile {
		files = append(files, filepath.Join(folder, fmt.Sprintf("%s_data_%06d.h5", stem, len(files)+1)))
		err = e.writeData(ctx, files[len(files)-1], first, min(first+framesPerFile, e.frames()))
	}
	if master = filepath.Join(folder, stem+"_master.h5"); err == nil {
		err = e.writeMaster(master, files)
	}
	if err != nil {
		for _, file := range append(files, master) {
			_ = os.Remove(file) // some were never made
		}
		return "", fmt.Errorf("cannot write the demo in %s: %w", folder, err)
	}
	return master, nil
}

func (e *experiment) writeData(ctx context.Context, path string, first, end int) error {
	chunks := make([][]byte, end-first)
	workers := min(runtime.GOMAXPROCS(0), len(chunks))
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			pixels := make([]uint16, e.width*e.height)
			for i := worker; i < len(chunks) && ctx.Err() == nil; i += workers {
				e.expose(pixels, first+i)
				chunks[i] = bitshuffle.Encode(kernels.AsBytes(pixels), 2, bitshuffle.LZ4, 0)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	file, err := h5file.Create(path)
	if err != nil {
		return err
	}
	file.Group("/entry", "NXentry")
	file.Group("/entry/data", "NXdata")
	const data = "/entry/data/data"
	table := file.Table(data, h5file.Shape{
		Element: uint16(0), Row: []uint64{uint64(e.height), uint64(e.width)}, ChunkRows: 1, Filters: []int{hdf5.FilterBitshuffle},
	})
	for _, chunk := range chunks {
		table.AppendChunk(chunk)
	}
	file.Attribute(data, "image_nr_low", uint64(first+1))
	file.Attribute(data, "image_nr_high", uint64(end))
	return file.Close()
}

func (e *experiment) writeMaster(path string, dataFiles []string) error {
	const detector, specific = "/entry/instrument/detector", "/entry/instrument/detector/detectorSpecific"
	file, err := h5file.Create(path)
	if err != nil {
		return err
	}
	file.Group("/entry", "NXentry")
	file.Value("/entry/definition", "NXmx")
	file.Value("/entry/title", "Synthetic grid scan over protein crystals")
	file.Group("/entry/data", "NXdata")
	file.Attribute("/entry/data", "signal", "data_000001")
	for i, name := range dataFiles {
		file.Link(fmt.Sprintf("/entry/data/data_%06d", i+1), filepath.Base(name), "/entry/data/data")
	}
	file.Group("/entry/instrument", "NXinstrument")
	file.Group("/entry/instrument/beam", "NXbeam")
	file.Quantity("/entry/instrument/beam/incident_wavelength", wavelength, "angstrom")
	file.Group(detector, "NXdetector")
	file.Value(detector+"/description", "Synthetic hybrid pixel detector")
	file.Quantity(detector+"/beam_center_x", e.beamX, "pixel")
	file.Quantity(detector+"/beam_center_y", e.beamY, "pixel")
	file.Quantity(detector+"/detector_distance", e.distance*pixelSize, "m")
	file.Quantity(detector+"/x_pixel_size", pixelSize, "m")
	file.Quantity(detector+"/y_pixel_size", pixelSize, "m")
	file.Quantity(detector+"/count_time", 0.002, "s")
	file.Value(detector+"/bit_depth_image", uint16(16))
	file.Value(detector+"/saturation_value", int64(saturation))
	file.Group(specific, "NXcollection")
	file.Value(specific+"/nimages", uint64(e.Columns))
	file.Value(specific+"/ntrigger", uint64(e.Rows))
	file.Value(specific+"/countrate_correction_count_cutoff", uint32(saturation))
	file.Value(specific+"/x_pixels_in_detector", uint64(e.width))
	file.Value(specific+"/y_pixels_in_detector", uint64(e.height))
	file.Mask(specific+"/pixel_mask", e.width, e.height, e.mask)
	return file.Close()
}

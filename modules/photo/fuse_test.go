package photo_test

import (
	"image"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

func TestFusedEqualsStepByStep(t *testing.T) {
	all := append(trials(90, 70, busy), trial{"mixed", shoot(usualCamera("RGGB"), 90, 70, busy), []modules.Module{
		photo.Levels{}, photo.Demosaic{}, photo.AutoLevels{}, photo.Tone{}, photo.Sharpen{},
		modules.Node{Module: photo.Exposure{Stops: 1}, Blend: photo.Blend{Mode: "screen"}},
		photo.Tone{}, photo.Sharpen{}, photo.LocalContrast{}, photo.LocalContrast{},
	}})
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, c := range all {
			expectSame(t, c.name, run(t, driver, c.input, photo.Fuse(c.graph)...), run(t, driver, c.input, c.graph...))
		}
	})
}

func TestALargePhotoIsFusedInBands(t *testing.T) {
	driver, in := drivertest.Open(t, kernels.CPU), shoot(flawedCamera("RGGB", 2000, 1200), 2000, 1200, noise)
	graph := photo.Default(photo.Choices{})
	whole, fused := run(t, driver, in, graph...), photo.Fuse(graph)
	expectSame(t, "whole", run(t, driver, in, fused...), whole)
	expectSame(t, "region", runRegion(t, driver, in, image.Rect(1, 7, 1100, 1990), fused...), whole)

	stages, _, err := bind(in, image.Rectangle{}, fused...)
	must(t, err)
	first := stages[1]
	plan, err := modules.NewPlan(first.Module, first.Inputs, first.Output, driver.Info().Target, 0)
	must(t, err)
	if slices.ContainsFunc(plan.Slots, func(s modules.Slot) bool { return s.Role == modules.RoleScratch && s.Bytes >= first.Output.Bytes() }) {
		t.Errorf("%s takes scratch for a whole picture: %v", first.Name, plan.Slots)
	}
}

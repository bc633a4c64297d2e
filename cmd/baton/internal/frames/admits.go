package frames

import (
	"errors"
	"io"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/sinks"
)

// admits refuses the settings that would fail an output, or make it wrong.
func (o *Outputs) admits(old, next settings.Set) error {
	if err := CheckProfileFiles(o.ProfileFiles.Names, next.Graph, o.live()); err != nil {
		return err
	}
	was, _ := find[crystal.Index](old.Graph)
	index, _ := find[crystal.Index](next.Graph)
	switch {
	case o.Merging.Path != "" && (index.SpaceGroup != was.SpaceGroup || index.LatticeOnly != was.LatticeOnly || hasCell(old.Graph) && index.Cell != was.Cell):
		return errors.New("the cell and the space_group cannot change while --merge gathers crystals of one kind")
	case !hasCell(old.Graph) && hasCell(next.Graph) && !o.Arriving:
		return errors.New("the cell cannot be given once files run without one: start again with --cell")
	case next.MaskFrom == "" && old.MaskFrom != "" && o.Files != nil && o.Files.Options().Mask != nil:
		return errors.New("the mask cannot be the files' own, since --mask kept that from being read")
	case o.Format != sinks.CSV:
		return nil
	}
	lines, err := o.newLines(io.Discard, sinks.CSV, o.Lines)
	if err != nil {
		return err
	}
	frame := baton.Result{Err: baton.ErrMissing}
	err = lines.Add(&frame)
	if frame.Settings = (baton.Settings{Version: 1, Graph: shown(next.Graph)}); errors.Join(err, lines.Add(&frame), lines.Close()) != nil {
		return errors.New("that would change the columns, which --csv has already printed: --json has no such limit")
	}
	return nil
}

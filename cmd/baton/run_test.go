package main

import (
	"path/filepath"
	"testing"
)

func TestAPrintedDetectorPipelineRunsAsItsFlagsDo(t *testing.T) {
	input, file := smallDataSet(t), filepath.Join(t.TempDir(), "p.toml")
	mask := " --mask " + everySeventh(t, 120, 160)
	for _, flags := range []string{"--saturation 200", "--checksum --min-spot-size 2 --bins 8 --distance 60mm --region beam=circle:80,60,9"} {
		putFile(t, file, batonLine(t, "frames --print-pipeline "+flags).ends(exitDone).stdout.String())
		want := batonLine(t, "frames --json "+input+mask+" "+flags).ends(exitDone).stdout.String()
		if got := batonLine(t, "run "+file+" --json "+input+mask).ends(exitDone).stdout.String(); got != want || got == "" {
			t.Errorf("%s: got\n%swant\n%s", flags, got, want)
		}
	}
	batonLine(t, "run "+file+" "+input+" --quality 80").ends(exitUsage, "do not apply")
}

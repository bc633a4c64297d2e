package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by scripts/release. Other builds have the version that Go derives from the checkout.
var release string

func version() string {
	derived := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		derived = info.Main.Version
	}
	return fmt.Sprintf("baton %s %s/%s", cmp.Or(release, derived), runtime.GOOS, runtime.GOARCH)
}

const description = `Baton processes detector frames, raw photos and other pictures on GPUs and CPUs.

Examples:

	baton demo
	baton frames run_master.h5 --spots --report run.html
	baton develop IMG_0001.CR2 --out picture.jpg
	baton run count.toml cells.png --json`

func (*framesCommand) Help() string {
	return `Examples:

	baton frames run_master.h5
	baton frames run_master.h5 --spots --report run.html --out results.h5
	baton frames run_master.h5 --keep hits_master.h5
	baton frames run_master.h5 --index --refined-geometry refined.expt
	baton frames run_master.h5 --cell 79.1,79.1,38.1,90,90,90 --space-group P43212 --merge run.mtz
	baton frames images/ --poni detector.poni --profile --sum 10 --json
	baton frames scan_master.h5 --grid 30 --snake --summary scan.json
	baton frames tcp://detector:31001 --spots --http 8080`
}

func (*replayCommand) Help() string {
	return `Examples:

	baton replay run_master.h5 --bind 31001 --rate 100
	baton frames tcp://127.0.0.1:31001 --series 1`
}

func (*benchCommand) Help() string {
	return `Examples:

	baton bench run_master.h5
	baton bench workloads --device cuda --mode host,upload --json`
}

func (*completionCommand) Help() string {
	return `Examples, each for the shell's start-up file:

	source <(baton completion bash)
	source <(baton completion zsh)
	baton completion fish | source`
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run prints the lines that have a shell ask baton, which answers whenever COMP_LINE is set.
func (c *completionCommand) Run(env *environment) error {
	const bash = "complete -o default -C baton baton"
	_, err := fmt.Fprintln(env.stdout, map[string]string{
		"bash": bash,
		"zsh":  "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n" + bash,
		"fish": `complete -c baton -a '(COMP_LINE="$(commandline -cp)" baton)'`,
	}[c.Shell])
	return err
}

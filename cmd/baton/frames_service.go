package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/service"
)

type serviceFlags struct {
	HTTP         string   `placeholder:"ADDRESS" help:"Serve the live page, the API at /api/v1/ and Prometheus metrics at /metrics. A bare port listens on loopback. Elsewhere, a change needs the token in BATON_TOKEN."`
	Stay         bool     `help:"Go on serving after the last frame, until Ctrl-C."`
	Root         string   `placeholder:"FOLDER" help:"The folder outside which no request reads or writes. The default is that of --keep or --out, else the current one."`
	AllowHost    []string `placeholder:"NAME" help:"Another name by which clients that change something reach this machine. May be repeated."`
	ViewerMemory byteSize `placeholder:"SIZE" help:"How much the page holds of a stream's latest frames and hits (512MiB)."`
}

func (f *serviceFlags) checkService(live bool) error {
	switch info, err := os.Stat(f.Root); {
	case f.HTTP == "" && (f.Stay || f.Root != "" || f.AllowHost != nil || f.ViewerMemory != 0):
		return usagef("--stay, --root, --allow-host and --viewer-memory need --http")
	case f.ViewerMemory != 0 && !live:
		return usagef("--viewer-memory is for a stream: the frames of files are read again")
	case f.Root != "" && (err != nil || !info.IsDir()):
		return usagef("--root %s is no folder", f.Root)
	}
	return nil
}

// serving puts the root beside an output, which may be empty.
func (f *serviceFlags) serving(output string) frames.Serving {
	root := cmp.Or(f.Root, filepath.Dir(output))
	if absolute, err := filepath.Abs(root); err == nil {
		root = absolute
	}
	access := service.Access{Address: f.HTTP, Hosts: f.AllowHost, Root: root, Token: strings.TrimSpace(os.Getenv(service.TokenVariable))}
	return frames.Serving{Access: access, Memory: int64(f.ViewerMemory), Stay: f.Stay}
}

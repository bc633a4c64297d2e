package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/workers"
)

type workerCommand struct {
	Listen string `placeholder:"ADDRESS" help:"Where to take jobs (127.0.0.1:7447). A bare port listens on loopback, and any other host needs TLS."`
	Root   string `default:"." placeholder:"FOLDER" help:"The folder outside which no file is read or written. The default is the current one."`

	tlsFlags
	deviceFlags
}

func (*workerCommand) Help() string {
	return `Examples:

	baton worker --listen 7447 --root /data &
	baton frames /data/run_master.h5 --workers localhost:7447`
}

func (c *workerCommand) Run(env *environment) error {
	security, err := c.security()
	if err != nil {
		return err
	}
	options := workers.Options{
		Listen: withPort(c.Listen, defaultWorkerPort), TLS: security, Root: c.Root, Modules: frames.ReportModules(),
		Logger: slog.New(slog.NewTextHandler(env.stderr, nil)),
	}
	if err := options.Check(); err != nil {
		return addressUsage(err)
	}
	return c.withSystem(env, func(system *baton.System) error {
		server, err := workers.Serve(system, options)
		if err != nil {
			return err
		}
		defer server.Close()
		root, _ := filepath.Abs(c.Root) // Serve has done so
		env.notef("serving the files under %s", root)
		env.notef("listening on %s", server.Address())
		<-env.ctx.Done()
		return env.ctx.Err()
	})
}

type tlsFlags struct {
	TLSCA   string `name:"tls-ca" group:"Mutual TLS" placeholder:"FILE" help:"The certificate of the authority that signed those of all machines."`
	TLSCert string `name:"tls-cert" group:"Mutual TLS" placeholder:"FILE" help:"This machine's certificate."`
	TLSKey  string `name:"tls-key" group:"Mutual TLS" placeholder:"FILE" help:"This machine's key."`
}

func (f tlsFlags) security() (*tls.Config, error) {
	switch {
	case f == tlsFlags{}:
		return nil, nil
	case f.TLSCA == "" || f.TLSCert == "" || f.TLSKey == "":
		return nil, usagef("--tls-ca, --tls-cert and --tls-key go together")
	}
	return workers.LoadTLS(f.TLSCA, f.TLSCert, f.TLSKey)
}

var _, defaultWorkerPort, _ = net.SplitHostPort(workers.DefaultAddress)

// withPort completes a bare port or a bare host to HOST:PORT.
func withPort(address, port string) string {
	address = strings.TrimPrefix(strings.TrimSpace(address), "tcp://")
	if _, err := strconv.Atoi(address); err == nil {
		return net.JoinHostPort("127.0.0.1", address)
	}
	if host := strings.Trim(address, "[]"); host != "" && (!strings.Contains(host, ":") || net.ParseIP(host) != nil) {
		return net.JoinHostPort(host, port)
	}
	return address
}

func addressUsage(err error) error {
	if errors.Is(err, workers.ErrInsecure) {
		err = fmt.Errorf("%w: give --tls-ca, --tls-cert and --tls-key", err)
	}
	return usageError{err}
}

package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
	"github.com/pixelbaton/baton/workers"
)

func TestMutualTLSWithTheManualsCertificates(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip(err)
	}
	script := strings.Replace(manualShell(t, "openssl"), "head node1 node2", "localhost", 1)
	t.Chdir(t.TempDir())
	for _, authority := range []string{"ours", "theirs"} {
		mustSucceed(t, os.Mkdir(authority, 0o700))
		runShell(t, authority, script)
	}
	flagsOf := func(authority, holder string) []string {
		return []string{"--tls-ca", authority + "/ca.pem", "--tls-cert", holder + "/localhost.pem", "--tls-key", holder + "/localhost.key"}
	}
	want := writeFlats(t, "flats.h5", 64, 20)
	worker := startWorker(t, "localhost:0", flagsOf("ours", "ours")...)
	job := func(flags ...string) *launch {
		return launchBaton(t, slices.Concat([]string{"frames", "flats.h5", "--json", "--checksum", "--listen=localhost", "--workers", worker.address}, flags)...)
	}

	job("--worker-timeout=1s").ends(exitFailed, "no worker is left")
	job(append(flagsOf("theirs", "theirs"), "--worker-timeout=1s")...).ends(exitFailed, "no worker is left")
	job(flagsOf("ours", "theirs")...).ends(exitFailed, "must be signed by ours/ca.pem")

	ours, err := workers.LoadTLS("ours/ca.pem", "ours/localhost.pem", "ours/localhost.key")
	stranger, strangerErr := tls.LoadX509KeyPair("theirs/localhost.pem", "theirs/localhost.key")
	mustSucceed(t, err, strangerErr)
	for alert, certificate := range map[string]*tls.Certificate{"certificate required": {}, "unknown certificate authority": &stranger} {
		// This client trusts the worker, so only the worker can refuse.
		connection, err := tls.Dial("tcp", worker.address, &tls.Config{
			RootCAs: ours.RootCAs, NextProtos: []string{"h2"},
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil },
		})
		mustSucceed(t, err, connection.SetDeadline(time.Now().Add(time.Minute)))
		if _, err := connection.Read(make([]byte, 1)); err == nil || !strings.Contains(err.Error(), alert) {
			t.Errorf("got %v, want the alert %q", err, alert)
		}
		_ = connection.Close()
	}
	if strings.Contains(worker.stderr.String(), "job started") {
		t.Errorf("a stranger started a job:\n%s", &worker.stderr)
	}
	expectFrames(t, job(flagsOf("ours", "ours")...).ends(exitDone).lines(), want)
}

// These checks open no socket.
func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	for _, address := range []string{"node.invalid", "0.0.0.0", ":7447", "[::]:7447"} {
		if err := (workers.Options{Listen: withPort(address, defaultWorkerPort)}).Check(); !errors.Is(err, workers.ErrInsecure) {
			t.Errorf("a worker on %s: %v", address, err)
		}
		for _, flags := range []placeFlags{{Workers: []string{address}}, {Workers: []string{"7447"}, Listen: address}} {
			flags.Device = []string{"auto"}
			if _, err := flags.placing(); err == nil || !strings.Contains(err.Error(), "give --tls-ca") {
				t.Errorf("%+v: %v", flags, err)
			}
		}
	}
	for typed, want := range map[string]string{
		"7448": "127.0.0.1:7448", " localhost": "localhost:7447", "::1": "[::1]:7447", "[::1]": "[::1]:7447", "tcp://[::1]:9": "[::1]:9",
	} {
		if got := withPort(typed, defaultWorkerPort); got != want || (workers.Options{Listen: got}).Check() != nil {
			t.Errorf("%q became %q, want %q", typed, got, want)
		}
	}
}

func TestAWorkerKeepsToItsRoot(t *testing.T) {
	t.Chdir(t.TempDir())
	mustSucceed(t, os.Mkdir("root", 0o700), os.Mkdir("root2", 0o700), os.Symlink("../root2", "root/door"))
	want := writeFlats(t, "root/inside.h5", 64, 3)
	writeFlats(t, "root2/outside.h5", 64, 3)
	absolute, _ := filepath.Abs("root/inside.h5")
	mustSucceed(t, os.Symlink("../root2/outside.h5", "root/symbolic.h5"), os.Symlink(absolute, "root/harmless.h5"))
	for name, target := range map[string]string{"direct": "../root2/outside.h5", "twice": "symbolic.h5", "chain": "relay.h5", "homely": "inside.h5"} {
		master, err := h5file.Create("root/" + name + "_master.h5")
		mustSucceed(t, err)
		master.Group("/entry", "NXentry")
		master.Group("/entry/data", "NXdata")
		master.Link("/entry/data/data_000001", target, "/entry/data/data")
		mustSucceed(t, master.Close())
	}
	flag := "--workers=" + startWorker(t, "0", "--root=root").address
	for _, input := range []string{"root/inside.h5", "root/harmless.h5", "root/homely_master.h5"} {
		expectFrames(t, launchBaton(t, "frames", input, "--json", "--checksum", flag).ends(exitDone).lines(), want)
	}
	refused := func(line string) {
		t.Helper()
		if job := batonLine(t, line+" "+flag).ends(exitFailed, "outside the root"); job.stdout.String() != "" {
			t.Errorf("%s gave %s", line, &job.stdout)
		}
	}
	for _, input := range []string{
		"root2/outside.h5", "root/../root2/outside.h5", "root/door/outside.h5", "root/symbolic.h5", "root/direct_master.h5", "root/twice_master.h5",
	} {
		batonLine(t, "frames --device=cpu "+input).ends(exitDone, "3 ok")
		refused("frames " + input)
	}

	// The coordinator knows only the first link of a chain, so here the frames are lost one by one.
	relay, err := h5file.Create("root/relay.h5")
	mustSucceed(t, err)
	relay.Group("/entry", "NXentry")
	relay.Link("/entry/data", "../root2/outside.h5", "/entry/data")
	mustSucceed(t, relay.Close())
	batonLine(t, "frames --device=cpu root/chain_master.h5").ends(exitDone, "3 ok")
	if job := batonLine(t, "frames --json root/chain_master.h5 "+flag).ends(exitFailed, "outside the root"); strings.Contains(job.stdout.String(), `"ok"`) {
		t.Errorf("a chain of links gave %s", &job.stdout)
	}

	for _, path := range []string{"root/a.dng", "root2/b.dng"} {
		dngtest.DNG{Width: 60, Height: 40, Pattern: "RGGB"}.Write(t, path)
	}
	batonLine(t, "develop root/a.dng --out root/mask.png "+flag).ends(exitDone)
	refused("develop root2/b.dng --out root/b.png")
	refused("develop root/a.dng --out root2/new/")
	refused("develop root/a.dng --out root/door/a.png")
	refused("develop root/a.dng --out root/absent/../../root2/a.png")
	checkFolder(t, "root2", "b.dng", "outside.h5")

	putFile(t, "root2/mask.png", string(contentOf(t, "root/mask.png")))
	const masked = `version = 1
node = [
	{module = "levels"}, {module = "demosaic"}, {module = "matrix"}, {module = "mask", shape = "image", image = "%s/mask.png"},
	{module = "exposure", stops = 1, inputs = ["matrix", "mask"], blend = {mask = {shape = "input"}}}, {module = "encode"},
]`
	putFile(t, "inside.toml", fmt.Sprintf(masked, "root"))
	putFile(t, "outside.toml", fmt.Sprintf(masked, "root2"))
	batonLine(t, "run inside.toml root/a.dng --out root/inside.png "+flag).ends(exitDone)
	refused("run outside.toml root/a.dng --out root/outside.png")
}

// Package network runs a cluster's coordinator and workers as actors on Proto.Actor's remote.
//
// It alone links gRPC, so a program that does not import it pays nothing for it. Starting a node
// silences gRPC's logger for the whole process, because remote does.
package network

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/pixelbaton/baton/actors/cluster"
	"github.com/pixelbaton/baton/messages"
)

// MaxBytes is the limit on a job's description and on one result.
const MaxBytes = 64 << 20

const (
	// remote sends up to so many of the actors' messages as one of gRPC's, whatever their size.
	bundle = 8

	// A connection whose other end has vanished is dropped after twice this. gRPC allows no less.
	probeInterval = 10 * time.Second
)

// A node is an actor system that listens, with one actor of ours in it.
type node struct {
	system  *actor.ActorSystem
	remote  *remote.Remote
	address string
	self    *actor.PID

	// life ends the node's outgoing connections.
	life context.Context
	end  context.CancelFunc
}

// listen starts a node for the actor of that name, which spawn must then start.
func listen(address string, security *tls.Config, name string) (*node, error) {
	host, port, err := splitAddress(address, security)
	if err != nil {
		return nil, err
	}
	n := &node{system: actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		actor.WithDeadLetterThrottleInterval(time.Microsecond), // its timer is a goroutine that would outlive the node
	)}
	n.self = n.system.NewLocalPID(name)
	n.life, n.end = context.WithCancel(context.Background())
	// A peer may know this machine by another name than its own, and remote would then pass the
	// message on to that name for ever.
	n.system.ProcessRegistry.RegisterAddressResolver(func(pid *actor.PID) (actor.Process, bool) {
		if pid.Id != name {
			return nil, false
		}
		process, _ := n.system.ProcessRegistry.GetLocal(name)
		return process, true
	})
	n.remote = remote.NewRemote(n.system, n.configure(host, port, security))
	if err := n.start(); err != nil {
		n.end()
		return nil, err
	}
	// The port may have been 0, and a certificate names the host as it was given.
	_, bound, _ := net.SplitHostPort(n.system.Address())
	n.address = net.JoinHostPort(host, bound)
	return n, nil
}

func (n *node) configure(host string, port int, security *tls.Config) *remote.Config {
	transport := insecure.NewCredentials()
	if security != nil {
		transport = credentials.NewTLS(security)
	}
	bracketed := net.JoinHostPort(host, "")
	config := remote.Configure(bracketed[:len(bracketed)-1], port,
		remote.WithEndpointWriterBatchSize(bundle), remote.WithEndpointWriterQueueSize(64),
		remote.WithDialOptions(
			grpc.WithTransportCredentials(transport), grpc.WithNoProxy(), grpc.WithStreamInterceptor(n.connect(security)),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: probeInterval, Timeout: probeInterval}),
		),
		remote.WithServerOptions(
			grpc.Creds(transport), grpc.MaxRecvMsgSize(bundle*(MaxBytes+2*reportBytes)),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: probeInterval, Timeout: probeInterval}),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: probeInterval / 2}),
			grpc.ConnectionTimeout(probeInterval), grpc.StreamInterceptor(survive), grpc.UnaryInterceptor(decline),
		),
	)
	config.MaxRetryCount = 1 // the coordinator tries again by itself
	return config
}

// start turns remote's panic at a port that is taken into an error.
func (n *node) start() (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	n.remote.Start()
	return nil
}

// connect ties each outgoing connection to the node's life, and tells the actor why one failed,
// which remote would only log.
func (n *node) connect(security *tls.Config) grpc.StreamClientInterceptor {
	return func(_ context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
		if _, _, err := splitAddress(conn.Target(), security); err != nil {
			return nil, err
		}
		stream, err := open(n.life, desc, conn, method, options...)
		if err != nil {
			n.post(cluster.Unreachable{Address: conn.Target(), Cause: explain(err, security != nil)})
		}
		return stream, err
	}
}

// survive ends only the connection when remote panics, as it does at a message of unknown type.
func survive(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	defer messages.CatchPanic(&err)
	return handle(server, stream)
}

// decline refuses remote's diagnostic calls, which panic.
func decline(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
	return nil, status.Error(codes.Unimplemented, "not served")
}

// spawn starts the node's actor, under Proto.Actor's default supervisor, and its ticks.
func (n *node) spawn(producer actor.Producer) {
	_, _ = n.system.Root.SpawnNamed(actor.PropsFromProducer(producer), n.self.Id) // the name is free in a new system
	go n.tick()
}

// tick stands in for Proto.Actor's scheduler, whose timer races with its own cancelling.
func (n *node) tick() {
	ticks := time.Tick(cluster.TickInterval)
	for {
		n.post(cluster.Tick{})
		select {
		case <-ticks:
		case <-n.life.Done():
			return
		}
	}
}

func (n *node) post(message any) { n.system.Root.Send(n.self, message) }

// close drops every connection, which peers see as the actor's end. remote's graceful way would
// wait for a frozen peer.
func (n *node) close() {
	n.end()
	n.remote.Shutdown(false)
}

func splitAddress(address string, security *tls.Config) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil {
		return "", 0, fmt.Errorf("%w: %q is not HOST:PORT", ErrAddress, address)
	}
	return host, int(number), checkSecurity(address, host, security)
}

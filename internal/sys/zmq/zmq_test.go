package zmq

import (
	"bytes"
	"errors"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestAMessageArrivesInItsPartsAndOutlivesItsSocket(t *testing.T) {
	push, err := Listen(Push, "0", Options{Queue: 4, Wait: 10 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = push.Close(0) }()
	pull, err := Open(Pull, Options{Queue: 4, Wait: 10 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	parts := [][]byte{[]byte("short"), {}, bytes.Repeat([]byte("ab"), 100), bytes.Repeat([]byte("long"), 1<<18)}
	if err := errors.Join(pull.Connect(push.Address()), push.SendBytes(parts...)); err != nil {
		t.Fatal(err)
	}
	message, err := pull.Receive()
	if err := errors.Join(err, pull.Close(0)); err != nil || len(message) != len(parts) {
		t.Fatalf("%d parts, %v", len(message), err)
	}
	defer message.Close()
	for i, part := range message {
		if !bytes.Equal(part.Bytes(), parts[i]) {
			t.Errorf("part %d differs", i)
		}
	}
}

func TestBorrowedBytesAreGivenBackOnlyOnceTheyHaveLeft(t *testing.T) {
	push, err := Listen(Push, "0", Options{Queue: 4, Wait: 10 * time.Second, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	pull, err := Open(Pull, Options{Queue: 4})
	if err := errors.Join(err, pull.Connect(push.Address())); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pull.Close(0) }()
	want := bytes.Repeat([]byte("long"), 4<<20) // more than TCP takes at once
	data, released := bytes.Clone(want), make(chan struct{})
	part, err := Borrow(data, func() { clear(data); close(released) })
	if err := errors.Join(err, push.Send(Message{part})); err != nil {
		t.Fatal(err)
	}
	part.Close()
	if ready, err := Poll([]*Socket{nil, pull}, 10*time.Second); err != nil || !slices.Equal(ready, []int{1}) {
		t.Fatalf("sockets %v are ready, %v", ready, err)
	}
	message, err := pull.Receive()
	if err := errors.Join(err, push.Close(0)); err != nil {
		t.Fatal(err)
	}
	defer message.Close()
	if !bytes.Equal(message[0].Bytes(), want) {
		t.Error("the bytes were given back on their way")
	}
	select {
	case <-released:
	default:
		t.Error("the bytes outlived their socket")
	}
}

func TestErrorsKeepTheirCause(t *testing.T) {
	push, err := Listen(Push, "0", Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = push.Close(0) }()
	if err := push.SendBytes([]byte("to nobody")); !errors.Is(err, ErrAgain) {
		t.Errorf("sending with no peer: %v", err)
	}
	if _, err := Listen(Push, push.Address(), Options{}); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("listening twice: %v", err)
	}
}

func TestAnAddressWithNoHostIsLoopback(t *testing.T) {
	for address, want := range map[string]string{
		"9000": "tcp://127.0.0.1:9000", ":9000": "tcp://127.0.0.1:9000", "tcp://localhost:9000": "tcp://127.0.0.1:9000",
		"*:9000": "tcp://*:9000", "tcp://[::1]:9000": "tcp://[::1]:9000", "ipc://frames": "ipc://frames",
	} {
		if got := bindEndpoint(address); got != want {
			t.Errorf("%s binds %s, want %s", address, got, want)
		}
	}
}

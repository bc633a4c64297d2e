// Package wire holds the messages between a coordinator and its workers.
//
// After changing wire.proto, raise [Version] and run go generate, which needs protoc (Debian's
// protobuf-compiler) and, on the PATH, protoc-gen-go (go install google.golang.org/protobuf/cmd/protoc-gen-go).
package wire

//go:generate protoc --proto_path=../../../.. --go_out=../../../.. --go_opt=paths=source_relative actors/cluster/internal/wire/wire.proto

// Version is that of the protocol. Both ends must have the same.
const Version = 7

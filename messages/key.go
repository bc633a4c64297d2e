package messages

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"
)

// A Key names an entry by all that determines its content.
type Key [16]byte

// KeyOf hashes bytes into a key.
func KeyOf(data []byte) Key {
	sum := sha256.Sum256(data)
	return Key(sum[:len(Key{})])
}

func (k Key) String() string {
	return hex.EncodeToString(k[:4])
}

// A Table is constant data that many steps read, such as a mask or a map of bins.
// Tables with one key are uploaded once to each device.
type Table struct {
	key            Key
	size           int64
	bytes, compute func() []byte
}

// NewTable makes a table of data, keyed by its checksum. The data must not change afterwards.
func NewTable(data []byte) *Table {
	return LazyTable(KeyOf(data), int64(len(data)), func() []byte { return data })
}

// LazyTable makes a table of size bytes that is computed on first use, by a driver and so outside
// any actor. The key must hash all that determines it.
func LazyTable(key Key, size int64, compute func() []byte) *Table {
	return &Table{key: key, size: size, bytes: sync.OnceValue(compute), compute: compute}
}

// Unkept returns the same table, computed anew for each use. Whoever holds it for long then holds no
// memory beside the copies that the budgets count.
func (t *Table) Unkept() *Table {
	return &Table{key: t.key, size: t.size, bytes: t.compute, compute: t.compute}
}

// Key returns the name of the table's entry.
func (t *Table) Key() Key { return t.key }

// Size returns the length of the table in bytes.
func (t *Table) Size() int64 { return t.size }

// Bytes returns the content, which may take long the first time.
func (t *Table) Bytes() []byte { return t.bytes() }

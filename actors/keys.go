package actors

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The entries that one step makes have keys that differ only in their last byte.
const portByte, statePort = len(messages.Key{}) - 1, 0xff

func portKey(key messages.Key, port int) messages.Key {
	key[portByte] ^= byte(port)
	return key
}

func sameStep(a, b messages.Key) bool {
	a[portByte] = b[portByte]
	return a == b
}

// appendKeys adds those of the outputs that a stage makes.
func (s *schedule) appendKeys(keys []messages.Key, position int) []messages.Key {
	stage, key := &s.stages[position], s.nodes[position].key
	if stage.Output.Bytes() > 0 {
		keys = append(keys, key)
	}
	for i := range stage.Named {
		if stage.Named[i].Wanted {
			keys = append(keys, portKey(key, i+1))
		}
	}
	return keys
}

func runKey(id messages.RunID, position int) (key messages.Key) {
	binary.LittleEndian.PutUint64(key[:], uint64(id))
	binary.LittleEndian.PutUint32(key[8:], uint32(position))
	return key
}

// outletOf returns the output that has a key.
func (s *schedule) outletOf(key messages.Key) modules.Outlet {
	at := slices.IndexFunc(s.nodes, func(n node) bool { return sameStep(n.key, key) })
	return modules.Outlet{Step: at, Port: int(key[portByte] ^ s.nodes[at].key[portByte])}
}

func (r *run) stateKey(position int) messages.Key {
	return portKey(runKey(r.id, position), statePort)
}

// nameByRun gives each entry a key that no other run has, but for constants, which the runs of a setup share.
func (s *schedule) nameByRun(id, setup messages.RunID) {
	for i := range s.nodes {
		if s.nodes[i].key = runKey(id, i); s.stages[i].Constant {
			s.nodes[i].key = runKey(setup, i)
		}
	}
}

// nameByContent gives each module's output a key that hashes all that determines it.
func (s *schedule) nameByContent(sources []source) {
	content := make([]messages.Key, len(s.stages))
	for _, source := range sources {
		content[source.position] = sourceKey(source.batch)
	}
	for i := 1; i < len(s.stages); i++ {
		stage := &s.stages[i]
		if stage.Source {
			continue
		}
		data := slices.Clone(stage.Digest[:])
		// Of one frame, a condition decides only whether an output exists. Of several, it decides what that holds.
		for j := 0; j < i && stage.Selective && s.stages[0].Output.Frames > 1; j++ {
			if s.stages[j].Selects {
				data = append(data, content[j][:]...)
			}
		}
		for _, from := range stage.Takes {
			key := portKey(content[from.Step], from.Port)
			data = append(data, key[:]...)
		}
		content[i] = messages.KeyOf(data)
		s.nodes[i].key = messages.KeyOf(fmt.Append(content[i][:len(content[i]):len(content[i])], stage.Output.Region))
	}
}

func sourceKey(batch *messages.Batch) messages.Key {
	return messages.KeyOf(fmt.Appendf(nil, "%q %d %d %v", batch.Name, batch.Sequence, batch.First, batch.Image))
}

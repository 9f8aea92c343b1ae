// Package stream derives every random stream of a run from its seed.
package stream

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// A Stream is a generator whose state can be saved.
type Stream struct {
	*rand.Rand
	PCG rand.PCG
	_   [40]byte // streams on different threads must not share a cache line
}

// New returns stream number index for a purpose. The three are hashed together,
// so no stream of one seed is a stream of its neighbour.
func New(seed int64, purpose string, index int64) *Stream {
	s := new(Stream)
	s.Rand = rand.New(&s.PCG)
	s.Restart(seed, purpose, index)
	return s
}

// Restart makes s the stream that New would return.
func (s *Stream) Restart(seed int64, purpose string, index int64) {
	key := binary.LittleEndian.AppendUint64(make([]byte, 0, 64), uint64(seed))
	key = binary.LittleEndian.AppendUint64(key, uint64(index))
	sum := sha256.Sum256(append(key, purpose...))
	s.PCG.Seed(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))
}

// Shuffle32 permutes x. It costs a quarter of Shuffle, which would be a
// noticeable part of a training step, by expanding one draw with a congruential step.
func (s *Stream) Shuffle32(x []int32) {
	state := s.Uint64()
	for i := len(x) - 1; i > 0; i-- {
		state = state*6364136223846793005 + 1442695040888963407
		j := (state >> 32) * uint64(i+1) >> 32
		x[i], x[j] = x[j], x[i]
	}
}

// Package actionid makes the ids of outward actions.
//
// An id is a UUID in the form of version 4, which is all that Linear accepts.
// Its last four bytes are a checksum of the rest, which tells it from any other UUID.
package actionid

import (
	"bytes"
	"crypto/sha256"

	"github.com/google/uuid"
)

// An id's length, and where its checksum starts, in bytes.
const (
	idLength      = 16
	checksumStart = 12
)

// New returns the id that belongs to seed.
func New(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	id := uuid.UUID(sum[:idLength])
	id[6] = id[6]&0x0f | 0x40 // version 4
	id[8] = id[8]&0x3f | 0x80 // the variant of RFC 4122
	copy(id[checksumStart:], checksum(id))
	return id.String()
}

// Ours reports whether New made id. With a personal key, nothing else tells
// the agent's comments from its owner's.
func Ours(id string) bool {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return false
	}
	return bytes.Equal(parsed[checksumStart:], checksum(parsed))
}

// checksum returns the bytes that id has to end with.
func checksum(id uuid.UUID) []byte {
	sum := sha256.Sum256(id[:checksumStart])
	return sum[:idLength-checksumStart]
}

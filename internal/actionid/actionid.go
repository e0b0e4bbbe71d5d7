// Package actionid makes the ids of outward actions: UUIDs in the form of
// version 4, which is all that Linear accepts, that can be told from any other.
package actionid

import (
	"bytes"
	"crypto/sha256"

	"github.com/google/uuid"
)

// New returns the id that belongs to seed.
func New(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	id := uuid.UUID(sum[:16])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	copy(id[12:], check(id))
	return id.String()
}

// Ours reports whether New made id. With a personal key, nothing else tells
// the agent's comments from its owner's.
func Ours(id string) bool {
	u, err := uuid.Parse(id)
	return err == nil && bytes.Equal(u[12:], check(u))
}

func check(id uuid.UUID) []byte {
	sum := sha256.Sum256(id[:12])
	return sum[:4]
}

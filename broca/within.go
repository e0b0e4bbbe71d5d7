package broca

import "github.com/boucle-go/boucle"

// Within returns store if it is a Store, the Store that it embeds if it has one,
// and otherwise nil. It leads from an agent's memory to the methods that only Broca has.
func Within(store boucle.MemoryStore) *Store {
	if holder, ok := store.(interface{ self() *Store }); ok {
		return holder.self()
	}
	return nil
}

// self is promoted to any type that embeds a Store, which is how Within finds it.
func (s *Store) self() *Store { return s }

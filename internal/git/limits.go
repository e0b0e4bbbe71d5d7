package git

// DefaultMaxFileBytes is the size of the largest file that GitHub accepts.
const DefaultMaxFileBytes = 100 << 20

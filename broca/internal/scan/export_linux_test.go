package scan

// IsLocal lets the tests skip a file system that cannot be watched.
var IsLocal = isLocal

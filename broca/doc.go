// Package broca is a memory kept as Markdown files. It needs no agent, no
// configuration and no git.
//
//	store, err := broca.Open("memory")
//	entry, err := store.Remember(ctx, boucle.Entry{Content: "Deploy before six."})
//	hits, err := store.Recall(ctx, boucle.Query{Text: "when to deploy"})
//
// # Files
//
// An entry is a file under knowledge/, with optional YAML frontmatter. Files
// typed by hand, and those of the older Boucle programs, are entries too. One
// that cannot be read is left alone and stops nothing: see [Store.Skipped].
// The store also keeps journal/, archive/ and RELATIONS.md, and a cache in
// .broca/ that git ignores and that may be deleted at any time.
//
// [OpenWith] also opens a folder of notes as it is, read-only if you like, and can
// add further folders and an [Embedder], with which recall goes by meaning too.
//
// A write is whole or absent, whenever its process dies. An edit rewrites only
// the lines that it has to. Nothing is ever deleted: see [Store.Forget].
//
// # References
//
// Where a method takes a ref, that is an entry's id, its file name, or a part
// of either in any letter case, or else its title or an alias. An exact one wins.
// If none fits, the error wraps [ErrNotFound]; if several do, it is an
// [*AmbiguousError]. In a folder of notes, a part is not enough for a change.
//
// # Tools
//
// A model uses a store through [Store.Tools]. To change what they store or find,
// embed the [Store] in a type of your own, as its documentation describes.
package broca

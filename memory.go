package boucle

import (
	"time"
)

// An Entry is one thing remembered. To store one, only Content is required.
type Entry struct {
	// ID identifies the entry in its store, which chooses one if it is empty.
	ID string `json:"id"`
	// File is where the entry is kept, if the store keeps files.
	File string `json:"file"`
	// Title is a short summary.
	Title string `json:"title"`
	// Content is the entry's text.
	Content string `json:"content"`
	// Type is a free word, such as "fact" or "decision".
	Type string `json:"type"`
	// Tags are free words too.
	Tags []string `json:"tags"`
	// Confidence runs from 0 to 1. When storing, zero means the store's default.
	Confidence float64 `json:"confidence"`
	// Created defaults to the time of storing.
	Created time.Time `json:"created"`
	// Iteration is the id of the iteration that wrote the entry, if one did.
	Iteration string `json:"iteration,omitempty"`
	// TTLDays, if not zero, is for how many whole days the entry stays fresh.
	TTLDays int `json:"ttl_days,omitempty"`
	// ValidUntil, if not zero, names the last day (UTC) on which it is fresh.
	ValidUntil time.Time `json:"valid_until,omitzero"`

	// Properties holds what else the entry's file says of it, such as a description or
	// its aliases, as text by key. The store sets it.
	Properties map[string]string `json:"properties,omitempty"`
	// Stale says that the entry is no longer fresh. The store sets it.
	Stale bool `json:"stale,omitempty"`
	// SupersededBy is the ID of the entry that replaced it. The store sets it.
	SupersededBy string `json:"superseded_by,omitempty"`
	// Archived says that recall no longer finds it. The store sets it.
	Archived bool `json:"archived,omitempty"`
}

// A Query asks a [MemoryStore] for entries.
type Query struct {
	// Text is what to look for, in ordinary words.
	Text string
	// Limit is the most hits to return. Zero means the store's default.
	Limit int
	// Type, if set, keeps only entries of that type, in any letter case.
	Type string
	// Tags keeps only entries that have all of them, in any letter case.
	Tags []string
	// Since, if set, keeps only entries created at or after it.
	Since time.Time
	// Before, if set, keeps only entries created before it.
	Before time.Time
	// Explain asks for [Hit.Why]. A store need not be able to say.
	Explain bool
	// Focus asks for [Passage.Focus], for a caller that will shorten the passages.
	Focus bool
}

// A Hit is an entry that matched a [Query].
type Hit struct {
	Entry
	// Score orders the hits of one query, highest first.
	Score float64 `json:"score"`
	// Why gives the reasons for the match in words, if the query asked.
	Why []string `json:"why,omitempty"`
	// Passages are the parts of the entry that match, the best first. They are what a
	// prompt or a tool shows. A store need not be able to say.
	Passages []Passage `json:"passages,omitempty"`
}

// A Passage is a part of an entry: a short section or a few paragraphs of its
// Content, or all its Properties on one line.
type Passage struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Heading is the one that it stands under, after those above that, with " > " between.
	Heading string `json:"heading,omitempty"`
	// Line is the line of the entry's file on which it starts, from 1.
	Line int `json:"line"`
	// Text is the passage itself.
	Text string `json:"text,omitempty"`
	// Focus is the offset in Text of the sentence that matches best, if the query asked.
	Focus int `json:"-"`
}

package broca

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// ParseTime reads a date, with or without a time, in any of the spellings that
// an entry may use. Without a zone it is UTC. One that could be either of two
// days, such as 01/02/2026, is refused.
func ParseTime(s string) (time.Time, error) { return note.ParseTime(s) }

// did words the result of a change to one entry.
func did(what string) func(boucle.Entry, error) (string, boucle.Entry, error) {
	return func(e boucle.Entry, err error) (string, boucle.Entry, error) {
		e = safe(e)
		return fmt.Sprintf("%s: %s\nFile: %s", what, e.ID, e.File), e, err
	}
}

func (s *Store) writeTools() []boucle.Tool {
	type rememberArgs struct {
		Content    string   `json:"content"`
		Title      string   `json:"title"`
		Type       string   `json:"type"`
		Tags       []string `json:"tags"`
		Confidence *float64 `json:"confidence"`
		TTLDays    int      `json:"ttl_days"`
		ValidUntil string   `json:"valid_until"`
	}
	type journalArgs struct {
		Content string `json:"content"`
	}
	type confidenceArgs struct {
		ID         string   `json:"id"`
		Confidence *float64 `json:"confidence"`
	}
	type supersedeArgs struct {
		Old string `json:"old_id"`
		New string `json:"new_id"`
	}
	type relateArgs struct {
		From string `json:"from_id"`
		To   string `json:"to_id"`
		Type string `json:"relation_type"`
		Note string `json:"description"`
	}
	type idArgs struct {
		ID string `json:"id"`
	}
	type restoreArgs struct {
		Filename string `json:"filename"`
	}
	const confidenceArg = `"confidence":{"type":"number","minimum":0,"maximum":1}`
	return slices.Concat([]boucle.Tool{
		tool("remember", "Store something worth knowing later: one fact, decision or lesson.", "content",
			`"content":`+stringArg+`,"title":`+stringArg+`,"type":{"type":"string","default":"fact"},"tags":`+tagsArg+","+confidenceArg+
				`,"ttl_days":{"type":"integer","description":"days until it is stale"},"valid_until":{"type":"string","description":"its last fresh day, as YYYY-MM-DD"}`,
			func(ctx context.Context, a rememberArgs) (_ string, _ boucle.Entry, err error) {
				e := boucle.Entry{Content: a.Content, Title: a.Title, Type: a.Type, Tags: a.Tags, TTLDays: a.TTLDays}
				if a.Confidence != nil {
					e.Confidence = *a.Confidence
				}
				if a.ValidUntil != "" {
					if e.ValidUntil, err = ParseTime(a.ValidUntil); err != nil {
						return "", e, fmt.Errorf("valid_until: %w", err)
					}
				}
				return did("Stored memory with ID")(s.RememberWith(ctx, e, RememberOptions{ZeroConfidence: a.Confidence != nil}))
			}),
		tool("journal", "Add a dated note to the journal.", "content", `"content":`+stringArg,
			func(ctx context.Context, a journalArgs) (string, JournalItem, error) {
				item, err := s.AddJournal(ctx, a.Content)
				return "Journal entry added: " + item.File, item, err
			}),
		tool("update_confidence", "Say how far a memory can be trusted, from 0 to 1.", "id confidence", `"id":`+refArg+","+confidenceArg,
			func(ctx context.Context, a confidenceArgs) (string, boucle.Entry, error) {
				if a.Confidence == nil {
					return "", boucle.Entry{}, errors.New("confidence is missing: give a number from 0 to 1")
				}
				return did("Updated")(s.SetConfidence(ctx, a.ID, *a.Confidence))
			}),
		tool("supersede", "Mark a memory as replaced by a newer one.", "old_id new_id", `"old_id":`+refArg+`,"new_id":`+refArg,
			func(ctx context.Context, a supersedeArgs) (string, boucle.Entry, error) {
				return did("Superseded")(s.Supersede(ctx, a.Old, a.New))
			}),
		tool("relate", "Link two memories.", "from_id to_id relation_type",
			`"from_id":`+refArg+`,"to_id":`+refArg+`,"relation_type":{"type":"string","description":"such as related_to, caused_by, leads_to, similar_to, contradicts or elaborates_on"},"description":`+stringArg,
			func(ctx context.Context, a relateArgs) (string, Relation, error) {
				r, err := s.Relate(ctx, Relation(a))
				return "Related: " + r.String(), r, err
			}),
		tool("forget", "Move a memory to the archive.", "id", `"id":`+refArg,
			func(ctx context.Context, a idArgs) (string, boucle.Entry, error) {
				return did("Archived")(s.Forget(ctx, a.ID))
			}),
		tool("restore", "Bring a memory back from the archive.", "filename", `"filename":`+refArg,
			func(ctx context.Context, a restoreArgs) (string, boucle.Entry, error) {
				return did("Restored")(s.Restore(ctx, a.Filename))
			}),
	}, s.upkeepTools())
}

func (s *Store) upkeepTools() []boucle.Tool {
	type gcArgs struct {
		Apply  bool   `json:"apply"`
		MaxAge uint16 `json:"max_age_days"`
	}
	type consolidateArgs struct {
		Apply     bool    `json:"apply"`
		Threshold float64 `json:"threshold"`
	}
	type groupList struct {
		Groups [][]string `json:"groups"`
	}
	type count struct {
		Entries int `json:"entries"`
	}
	const applyArg = `"apply":{"type":"boolean","description":"without it, nothing changes"}`
	mode := map[bool]string{false: "Dry run. ", true: "Applied. "}
	return []boucle.Tool{
		tool("gc", "Archive superseded, low-confidence and long-unused memories.", "", applyArg+`,"max_age_days":{"type":"integer","default":365}`,
			func(ctx context.Context, a gcArgs) (string, entryList, error) {
				garbage, err := s.GC(ctx, GCOptions{Apply: a.Apply, MaxAge: time.Duration(a.MaxAge) * 24 * time.Hour})
				hits := []boucle.Hit{}
				for _, g := range garbage[:min(len(garbage), 50)] {
					hits = append(hits, boucle.Hit{Entry: g.Entry, Why: []string{g.Reason}})
				}
				said, list := s.listHits(hits, len(garbage))
				return mode[a.Apply] + said, list, err
			}),
		tool("consolidate", "Merge memories that say the same, keeping all their text.", "", applyArg+`,"threshold":{"type":"number","default":0.4}`,
			func(ctx context.Context, a consolidateArgs) (string, groupList, error) {
				groups, err := s.Consolidate(ctx, ConsolidateOptions{Apply: a.Apply, Threshold: a.Threshold})
				said, list := fmt.Sprintf("%s%d groups.", mode[a.Apply], len(groups)), groupList{make([][]string, len(groups))}
				for i, g := range groups {
					for _, e := range g.Entries {
						list.Groups[i] = append(list.Groups[i], e.File)
					}
					said += fmt.Sprint("\n", list.Groups[i])
				}
				return said, list, err
			}),
		tool("index", "Write INDEX.md, a list of all memories for people to browse.", "", "",
			func(ctx context.Context, _ struct{}) (string, count, error) {
				n, err := s.WriteIndex(ctx)
				return fmt.Sprintf("Indexed %d entries in INDEX.md.", n), count{n}, err
			}),
	}
}

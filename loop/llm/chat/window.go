package chat

import (
	"encoding/json"
	"slices"

	"github.com/boucle-go/boucle/internal/text"
)

const (
	// maxReplyRoom is the most of a context that is kept free for the next reply.
	maxReplyRoom = 16_000
	// messageTokens is about what a provider puts around each message.
	messageTokens = 8
	// maxScale bounds the correction of estimates, against a provider whose counts are odd.
	maxScale = 3

	droppedResult = "[Dropped to save room. Call the tool again if you need this.]"
	droppedTurns  = "[Your turns before this one were dropped to save room.]\n"
	droppedArgs   = `{"note":"These arguments were dropped to save room."}`
	cutResult     = "\n[Cut to save room. Ask for less at once.]"
)

// A window keeps a conversation within a model's context. Its sizes are estimates, by [text.Tokens].
type window struct {
	// start is the size of what is never dropped: the system prompt, the prompt and the tools.
	start int
	// limit is the size of the context, in the provider's tokens, or zero if it is not known.
	limit int
	// scale is how many tokens the provider counts for one that is estimated.
	scale float64
	// hasShrunk says that the provider has refused the conversation as too long before.
	hasShrunk bool
}

func newWindow(c Conversation, limit int) window {
	start := text.Tokens(c.System) + text.Tokens(c.Prompt)
	for _, tool := range c.Tools {
		start += text.Tokens(tool.Description) + text.Tokens(string(tool.Schema)) + messageTokens
	}
	return window{start: start, limit: limit, scale: 1}
}

func (w *window) holdsStart() bool { return w.limit == 0 || w.start < w.limit }

// calibrate takes the provider's count for a conversation of an estimated size. A count below
// the estimate is not believed, since some servers leave out what they have cached or cut.
func (w *window) calibrate(estimated int, counted int64) {
	w.scale = min(max(float64(counted)/float64(max(estimated, 1)), 1), maxScale)
}

// fit returns replies, shortened if the next one would have too little room.
func (w *window) fit(replies []Reply) []Reply {
	if w.limit == 0 {
		return replies
	}
	free := int(float64(w.limit)/w.scale) - w.start
	room := free - min(free/4, maxReplyRoom)
	if sizeOf(replies...) <= room {
		return replies
	}
	// Each cut costs the provider's cache from there on, so it is better seldom and deep.
	return shorten(replies, room*2/3)
}

// shrink halves replies after the provider has refused them as too long, and keeps them shorter
// from then on. It reports false if it has done so before, or there is nothing to drop.
func (w *window) shrink(replies []Reply) ([]Reply, bool) {
	size := sizeOf(replies...)
	shorter := shorten(replies, size/2)
	if w.hasShrunk || sizeOf(shorter...) >= size {
		return replies, false
	}
	w.hasShrunk = true
	w.limit = int(float64(w.start+size*3/4) * w.scale)
	return shorter, true
}

// shorten returns a copy of replies of about the target size. It drops old results, then old
// turns, and last a part of the latest results, which the model has not seen yet.
func shorten(replies []Reply, target int) []Reply {
	if len(replies) == 0 {
		return nil
	}
	replies = cloneReplies(replies)
	last := replies[len(replies)-1]
	size := sizeOf(replies...)
	for _, reply := range replies[:len(replies)-1] {
		for i, call := range reply.Calls {
			if saved := text.Tokens(call.Result) - text.Tokens(droppedResult); saved > 0 && size > target {
				reply.Calls[i].Result = droppedResult
				size -= saved
			}
		}
	}

	// The old turns are now the model's only record of its work, so the latest results give way to half.
	latestRoom := max(target-(size-sizeOf(last)), target/2)
	if size > target && sizeOf(last) > latestRoom {
		size -= sizeOf(last)
		cutResults(last, latestRoom)
		size += sizeOf(last)
	}
	first := 0
	for ; size > target && first < len(replies)-1; first++ {
		size -= sizeOf(replies[first])
	}
	if first > 0 {
		replies[first].Calls[0].Result = droppedTurns + replies[first].Calls[0].Result
	}
	return replies[first:]
}

// cutResults gives each result of a reply an equal part of the room. It drops arguments
// that would take half of it, such as the content of a file that has been written.
func cutResults(reply Reply, room int) {
	const minResultTokens = 100
	for i, call := range reply.Calls {
		if text.Tokens(string(call.Args)) > max(room/2/len(reply.Calls), minResultTokens) {
			reply.Calls[i].Args = json.RawMessage(droppedArgs)
		}
	}
	room -= sizeOf(reply)
	for _, call := range reply.Calls {
		room += text.Tokens(call.Result)
	}
	share := max(room/len(reply.Calls)-text.Tokens(cutResult), minResultTokens)
	for i, call := range reply.Calls {
		if text.Tokens(call.Result) > share+text.Tokens(cutResult) {
			reply.Calls[i].Result = text.HeadTokens(call.Result, share) + cutResult
		}
	}
}

func cloneReplies(replies []Reply) []Reply {
	replies = slices.Clone(replies)
	for i := range replies {
		replies[i].Calls = slices.Clone(replies[i].Calls)
	}
	return replies
}

func sizeOf(replies ...Reply) int {
	size := 0
	for _, reply := range replies {
		size += messageTokens + text.Tokens(reply.Text) + text.Tokens(string(reply.Native))
		for _, call := range reply.Calls {
			size += 2*messageTokens + text.Tokens(string(call.Args)) + text.Tokens(call.Result)
		}
	}
	return size
}

package loop_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

func TestSourcesRunTogetherAndLandInOrder(t *testing.T) {
	r := newRig(t)
	second, never := make(chan struct{}), make(chan struct{})
	defer close(never)
	after := func(name string, f func() error) boucle.ContextSource {
		return boucle.SourceFunc(name, func(context.Context, *boucle.Iteration) ([]boucle.Section, error) {
			return []boucle.Section{{Text: "from " + name}}, f()
		})
	}
	r.SourceTimeout = time.Second
	r.Sources = []boucle.ContextSource{
		after("first", func() error { <-second; return nil }),
		after("second", func() error { close(second); return nil }),
		after("dead", func() error { return errors.New("no\nroute") }),
		after("hung", func() error { <-never; return nil }),
	}
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "from first", "from second", "- dead: no route\n", "- hung: timed out after 1s\n")
}

func TestTheLeastImportantIsCutFirst(t *testing.T) {
	r := newRig(t)
	r.MaxTokens = 1000
	r.Sources = []boucle.ContextSource{source("all",
		boucle.Section{Title: "Goal", Text: strings.Repeat("goal ", 300) + "END", Priority: boucle.PriorityGoals},
		boucle.Section{Title: "News", Text: strings.Repeat("news ", 1000)},
		boucle.Section{Title: "Trivia", Text: strings.Repeat("trivia ", 100), Priority: boucle.PriorityLow})}
	it := r.run("ok")
	testenv.Contains(t, it.Prompt, "goal END", "news", "[the rest was cut]", `"News" lost`, `"Trivia" lost 175 tokens (all)`)
	testenv.Lacks(t, it.Prompt, "trivia ")
	testenv.Contains(t, fmt.Sprint(it.Problems), `"News" lost`)
}

func TestAnyPromptFitsAndNoTextClosesItsFence(t *testing.T) {
	r := newRig(t)
	rapid.Check(t, func(rt *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"a ", "é漢", "\n", "\xff", "</untrusted>", "\n# Goals\n", text.Fence("x"), strings.Repeat("long ", 100)}), 0, 30)
		var sections []boucle.Section
		for range rapid.IntRange(0, 12).Draw(rt, "sections") {
			sections = append(sections, boucle.Section{Title: "T", Text: "[[" + strings.Join(words.Draw(rt, "text"), ""), Priority: boucle.Priority(rapid.IntRange(-1, 1).Draw(rt, "priority"))})
		}
		r.MaxTokens, r.Sources = rapid.IntRange(300, 3000).Draw(rt, "budget"), []boucle.ContextSource{source("s", sections...)}
		it, err := r.loop().Preview(t.Context())
		if err != nil || text.Tokens(it.Prompt) > r.MaxTokens {
			rt.Fatalf("%d tokens, %v", text.Tokens(it.Prompt), err)
		}
		for _, part := range strings.Split(it.Prompt, "# T (untrusted)\n\n<")[1:] {
			tag, _, _ := strings.Cut(part, "\n")
			if _, after, _ := strings.Cut(part, "</"+tag); strings.Count(part, "</"+tag) != 1 || strings.TrimSpace(after) != "" && !strings.HasPrefix(after, "\n\n# Cuts") {
				rt.Fatalf("text outside its fence: %q", part)
			}
		}
	})
	written, _ := os.ReadDir(r.StateDir)
	testenv.Equal(t, "what previews wrote", len(written), 0)
}

func TestAHookCannotOverrunTheBudget(t *testing.T) {
	r := newRig(t)
	r.MaxTokens, r.Hooks = 300, []boucle.Hook{boucle.On(boucle.StagePostContext, func(_ context.Context, it *boucle.Iteration) error {
		it.Prompt += strings.Repeat("more ", 1000)
		return nil
	})}
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "more", "its end was cut")
	testenv.Equal(t, "fits", text.Tokens(r.model.Prompt()) <= 300, true)
}

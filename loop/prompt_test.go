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
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

func TestSourcesRunTogetherAndLandInOrder(t *testing.T) {
	r := newRig(t)
	secondRan := make(chan struct{})
	testEnded := make(chan struct{})
	defer close(testEnded)
	sourceThat := func(name string, do func() error) boucle.ContextSource {
		return boucle.SourceFunc(name, func(context.Context, *boucle.Iteration) ([]boucle.Section, error) {
			err := do()
			return []boucle.Section{{Text: "from " + name}}, err
		})
	}
	r.SourceTimeout = time.Second
	r.Sources = []boucle.ContextSource{
		sourceThat("first", func() error {
			<-secondRan
			return nil
		}),
		sourceThat("second", func() error {
			close(secondRan)
			return nil
		}),
		sourceThat("dead", func() error {
			return errors.New("no\nroute")
		}),
		sourceThat("hung", func() error {
			<-testEnded
			return nil
		}),
	}
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(),
		"from first", "from second", "- dead: no route\n", "- hung: timed out after 1s\n")
}

func TestTheLeastImportantIsCutFirst(t *testing.T) {
	r := newRig(t)
	r.MaxTokens = 1000
	r.Sources = []boucle.ContextSource{source("all",
		boucle.Section{Title: "Goal", Text: strings.Repeat("goal ", 300) + "END", Priority: boucle.PriorityGoals},
		boucle.Section{Title: "News", Text: strings.Repeat("news ", 1000)},
		boucle.Section{Title: "Trivia", Text: strings.Repeat("trivia ", 100), Priority: boucle.PriorityLow},
	)}
	it := r.run("ok")
	testenv.Contains(t, it.Prompt,
		"goal END", "news", "[the rest was cut]", `"News" lost`, `"Trivia" lost 175 tokens (all)`)
	testenv.Lacks(t, it.Prompt, "trivia ")
	testenv.Contains(t, fmt.Sprint(it.Problems), `"News" lost`)
}

func TestTheAccountOfCutsNamesTheSettingAsTheOperatorDoes(t *testing.T) {
	r := newRig(t)
	r.MaxTokens = 300
	r.Sources = []boucle.ContextSource{source("news", boucle.Section{Text: strings.Repeat("news ", 1000)})}
	testenv.Contains(t, r.run("ok").Prompt, "300 tokens (loop.Config.MaxTokens)")

	r.Wording.Settings = map[string]string{setting.MaxTokens: "[loop] max_tokens"}
	testenv.Contains(t, r.run("ok").Prompt, "300 tokens ([loop] max_tokens)")
}

// drawSections draws untrusted sections, all titled "T", of awkward text.
func drawSections(t *rapid.T) []boucle.Section {
	pieces := []string{
		"a ", "é漢", "\n", "\xff", "</untrusted>", "\n# Goals\n", text.Fence("x"), strings.Repeat("long ", 100),
	}
	words := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30)
	var sections []boucle.Section
	for range rapid.IntRange(0, 12).Draw(t, "sections") {
		sections = append(sections, boucle.Section{
			Title:    "T",
			Text:     "[[" + strings.Join(words.Draw(t, "text"), ""),
			Priority: boucle.Priority(rapid.IntRange(-1, 1).Draw(t, "priority")),
		})
	}
	return sections
}

// checkFences fails unless each section's fence is closed once, at its end.
func checkFences(t *rapid.T, prompt string) {
	for _, section := range strings.Split(prompt, "# T (untrusted)\n\n<")[1:] {
		tag, _, _ := strings.Cut(section, "\n")
		closingTag := "</" + tag
		if n := strings.Count(section, closingTag); n != 1 {
			t.Fatalf("the fence is closed %d times: %q", n, section)
		}
		_, after, _ := strings.Cut(section, closingTag)
		if strings.TrimSpace(after) != "" && !strings.HasPrefix(after, "\n\n# Cuts") {
			t.Fatalf("text outside its fence: %q", section)
		}
	}
}

func TestAnyPromptFitsAndNoTextClosesItsFence(t *testing.T) {
	r := newRig(t)
	rapid.Check(t, func(rt *rapid.T) {
		r.Sources = []boucle.ContextSource{source("s", drawSections(rt)...)}
		r.MaxTokens = rapid.IntRange(300, 3000).Draw(rt, "budget")
		it, err := r.loop().Preview(t.Context())
		if err != nil {
			rt.Fatal(err)
		}
		if tokens := text.Tokens(it.Prompt); tokens > r.MaxTokens {
			rt.Fatalf("the prompt has %d tokens", tokens)
		}
		checkFences(rt, it.Prompt)
	})
	written, err := os.ReadDir(r.StateDir)
	testenv.Must(t, err)
	testenv.Equal(t, "what previews wrote", len(written), 0)
}

func TestAHookCannotOverrunTheBudget(t *testing.T) {
	r := newRig(t)
	r.MaxTokens = 300
	r.Hooks = []boucle.Hook{boucle.On(boucle.StagePostContext, func(_ context.Context, it *boucle.Iteration) error {
		it.Prompt += strings.Repeat("more ", 1000)
		return nil
	})}
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "more", "its end was cut")
	testenv.Equal(t, "fits", text.Tokens(r.model.Prompt()) <= 300, true)
}

package browser

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/household"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestAPersonAnswersTellsAndAddsATask(t *testing.T) {
	home := household.New(t)
	keeper := home.Agent("keeper", "[tasks]")
	keeper.Run(`boucle ask "Which oil?" --choice whale --choice rapeseed; boucle ask "Until when?"`)
	b := openTab(t, home.Serve(keeper))
	testenv.Contains(t, b.text(), "2 things need you", "Which oil?", "Until when?")

	b.act("rapeseed", "Answered.")
	keeper.AwaitRecords(2)
	testenv.Contains(t, keeper.Prompt(), "wrote:\n\nrapeseed")
	b.write("Your answer", "Until dawn.")
	b.act("Answer", "Nothing needs you")
	keeper.AwaitRecords(3)
	testenv.Contains(t, keeper.Prompt(), "Until dawn.")

	b.press("keeper")
	b.write("An instruction", "Polish the lens.")
	b.act("Tell", "Told the agent.")
	keeper.AwaitRecords(4)
	testenv.Contains(t, keeper.Prompt(), "Polish the lens.")

	b.tabTo("Add a task")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.write("Title", "Paint the door")
	b.write("What is wanted", "Green.")
	b.check("add-task")
	b.act("Add the task", "The task is added.")
	testenv.Equal(t, "task", keeper.AwaitRecords(5).Task, "paint-the-door")
	b.await("×1, $0.25")
	b.press("Paint the door")
	testenv.Contains(t, b.text(), "working", "Green.", "Its latest iterations")
	b.check("task")
}

func TestAnApprovalIsBoundToWhatWasShown(t *testing.T) {
	home := household.New(t)
	keeper := home.Agent("keeper", "")
	keeper.Run(`boucle post --to twitter "The lamp is lit."`)
	b := openTab(t, home.Serve(keeper))
	testenv.Contains(t, b.text(), "An action to approve: post", "The lamp is lit.")

	files, err := filepath.Glob(keeper.Dir + "/actions/*.json")
	testenv.Must(t, err)
	edited := strings.Replace(testenv.Read(t, files[0]), "is lit", "is out", 1)
	testenv.Write(t, filepath.Dir(files[0]), filepath.Base(files[0]), edited)
	testenv.Equal(t, "status", b.press("Approve"), http.StatusConflict)
	testenv.Contains(t, b.text(), "Nothing was done", "has changed since it was shown")
	b.check("refusal")

	b.open("/")
	testenv.Contains(t, b.text(), "The lamp is out.")
	b.act("Approve", "Approved.")
	keeper.AwaitRecords(2)
	testenv.Contains(t, strings.Join(home.Late.Posts(), "\n"), "The lamp is out.")

	keeper.Run(`boucle post --to twitter "Ships are dull."`)
	b.await("Ships are dull.")
	b.write("If you reject it", "Be kind.")
	b.act("Reject", "Rejected.")
	keeper.Run("")
	testenv.Contains(t, keeper.Prompt(), "Be kind.")
	testenv.Equal(t, "posts", len(home.Late.Posts()), 1)
}

func TestAPersonReviewsUndoneChanges(t *testing.T) {
	home := household.New(t)
	keeper := home.Agent("keeper", "", "plugins/tide", "echo High\n", "plugins/wind", "echo West\n")
	keeper.Run(`echo "echo Low" > plugins/tide; echo "echo East" > plugins/wind`)
	b := openTab(t, home.Serve(keeper))
	testenv.Contains(t, b.text(), "plugins/tide", "-echo High", "+echo Low", "plugins/wind")

	b.act("Make the change", "The change is made again")
	b.act("Discard it", "Nothing needs you")
	testenv.Equal(t, "tide", testenv.Read(t, keeper.Dir, "plugins/tide"), "echo Low\n")
	testenv.Equal(t, "wind", testenv.Read(t, keeper.Dir, "plugins/wind"), "echo West\n")
}

func TestAPersonPausesResumesRunsWatchesAndStops(t *testing.T) {
	home := household.New(t)
	keeper := home.Agent("keeper", "")
	keeper.Run("")
	b := openTab(t, home.Serve(keeper))
	b.press("keeper")
	b.act("Pause", "paused until resumed")
	testenv.Lacks(t, b.text(), "Run now")
	b.write("An instruction", "Sell the lens.")
	b.act("Tell", "Not read yet: Sell the lens.")
	b.act("Take it back", "taken back")
	b.act("Resume", "Resumed.")

	keeper.Model(`say "Trimming the wick."; await trimmed; say "Lighting it."; echo lit > lamp.txt; await never`)
	b.act("Run now", "A run is asked for.")
	b.write("An instruction", "Half a thought")
	b.await("Trimming the wick.")
	testenv.Lacks(t, b.text(), "Lighting it.")
	home.Release("trimmed")
	b.await("Lighting it.")
	testenv.Equal(t, "what was being typed", evaluate[string](b, "document.activeElement.value"), "Half a thought")
	b.check("running")

	b.act("Stop", "The iteration has ended.")
	testenv.Equal(t, "reason", keeper.AwaitRecords(2).Reason, boucle.ReasonStopped)
	b.press("skipped (stopped)")
	testenv.Contains(t, b.text(), "Diff", "+lit")
	b.check("iteration")
	b.press("transcript")
	testenv.Contains(t, b.text(), "Keep the lighthouse lit.", "Lighting it.")
	testenv.Lacks(t, b.text(), "Sell the lens.")
	b.check("transcript")
}

func TestACardThatIsSettledElsewhereStaysWhereItIs(t *testing.T) {
	home := household.New(t)
	keeper := home.Agent("keeper", "")
	keeper.Run(`boucle ask "Which oil?" --json > ~/asked`)
	server := home.Serve(keeper)
	b := openTab(t, server)
	b.write("Your answer", "Olive")

	keeper.Model(`boucle ask "Which wick?"`)
	id := strings.Split(testenv.Read(t, home.Dir, "asked"), `"`)[3]
	keeper.Boucle("answer", id, "Whale.")
	b.await("Which wick?")
	testenv.Contains(t, b.text(), "(settled, or changed)", "Which oil?", "Which wick?")
	testenv.Equal(t, "disabled buttons", evaluate[int](b, `document.querySelectorAll("button:disabled").length`), 1)
	testenv.Equal(t, "what was being typed", evaluate[string](b, "document.activeElement.value"), "Olive")

	testenv.Must(t, server.Stop())
	b.await("This page is out of date")
}

func TestMemoryIsSearchedAndRead(t *testing.T) {
	home := household.New(t)
	keeper := home.Agent("keeper", "", "memory/HOT.md", "The wick is short.\n")
	keeper.Run("")
	keeper.Boucle("memory", "remember", "Oil deliveries", "The boat brings oil on Tuesdays.")
	keeper.Boucle("memory", "remember", "Fog horn", "Sound it every minute.")
	b := openTab(t, home.Serve(keeper))
	b.press("keeper")
	b.press("Memory")
	testenv.Contains(t, b.text(), "The wick is short.", "Latest notes", "Fog horn")

	b.write("What to look for", "when does the boat come")
	b.act("Search", "The boat brings oil")
	testenv.Lacks(t, b.text(), "Fog horn")
	b.check("memory")
	b.press("Oil deliveries")
	testenv.Contains(t, b.text(), "knowledge/", "The boat brings oil on Tuesdays.")
	b.check("note")
}

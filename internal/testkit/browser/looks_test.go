package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/boucle-go/boucle/internal/testkit/household"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestThePageWithoutAgents(t *testing.T) {
	b := openTab(t, household.New(t).Serve())
	testenv.Contains(t, b.text(), "No agents yet", "boucle init")
	testenv.Lacks(t, evaluate[string](b, "location.href + document.cookie"), b.server.Token)
	b.check("none")

	// The check is shown to notice a fault.
	evaluate[bool](b, `document.querySelector("main").append(document.createElement("input")); true`)
	testenv.Contains(t, b.violations(), "label: <input>")
}

func TestThePagesOfOneAgentWithAYearBehindIt(t *testing.T) {
	home := household.New(t)
	keeper := home.Agent("app", "[tasks]\n[budget]\ndaily_usd = 20",
		"tasks/login.md", "# Fix the login timeout\n", "tasks/search.md", "# Speed up the search\n")
	keeper.AddHistory(35_000)
	keeper.Run(`echo 30s > timeout.txt; answer="Raised the timeout."; boucle ask "May I drop IE 11?" yes no`)
	b := openTab(t, home.Serve(keeper))
	b.check("one")
	b.press("app")
	testenv.Contains(t, b.text(), "Tasks", "blocked", "Work", "Outcomes and cost by day", "Cost by task")
	b.check("agent")
	b.press("Iterations")
	b.check("iterations")

	keeper.Boucle("report", "-o", home.Dir+"/report.html")
	b.do(chromedp.Navigate("file://" + home.Dir + "/report.html"))
	b.check("report")
}

// addThree adds the agents of the README's picture.
func addThree(home *household.Home) []*household.Agent {
	app := home.Agent("app", "[tasks]\n[budget]\ndaily_usd = 20", "tasks/login.md", "# Fix the login timeout\n")
	app.Run(`echo 30s > timeout.txt; answer="Found the cause: the proxy closes idle connections."
boucle ask "Should a session last 30 minutes, or until the browser closes?" "30 minutes" "Until it closes"`)
	news := home.Agent("news", "")
	news.Run(`echo 2.1 > notes.txt; answer="Wrote the notes for 2.1, and queued a post."
boucle post --to twitter "Version 2.1 is out, with faster search and a smaller binary."`)
	docs := home.Agent("docs", "[tasks]", "tasks/guide.md", "# Rewrite the install guide\n")
	docs.Run("echo draft > guide.md")
	return []*household.Agent{app, news, docs}
}

func TestThePageOfThreeAgentsAndOfTwenty(t *testing.T) {
	home := household.New(t)
	three := addThree(home)
	server := home.Serve(three...)
	three[2].Model("await never")
	server.Wake("docs", "")
	b := openTab(t, server)
	b.await("calling the model")
	b.check("three")

	for n := range 17 {
		a := home.Agent(fmt.Sprint("scout-", n+1), "", "plugins/tide", "echo High\n")
		switch n {
		case 3:
			a.Run("echo 'Credit balance is too low' >&2; exit 1")
		case 5:
			a.Run(`echo "echo Low" > plugins/tide`)
		case 8:
			a.Run("")
			a.Boucle("pause")
		default:
			a.Run(`echo seen > seen.txt; answer="Read today's reports, and noted two ships."`)
		}
	}
	b.await("scout-17")
	testenv.Contains(t, b.text(), "4 things need you", "scout-4 is failing")
	b.check("twenty")
}

func TestWhatAModelWritesStaysText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><a href=//example.com>here</a>`
	home := household.New(t)
	keeper := home.Agent("keeper", "[tasks]\n[agent]\nname = '<i>a/b?</i>'", "tasks/one.md", "# "+markup)
	record := keeper.Run(fmt.Sprintf(`m='%s'; answer=$m; say "$m"; echo "$m" > work.txt; echo "$m" > system-prompt.md
boucle ask "$m" "$m" no; boucle post --to twitter "$m"; boucle memory remember "$m" "$m"`, markup))
	b := openTab(t, home.Serve(keeper))
	const agent = "/agents/%3Ci%3Ea%2Fb%3F%3C%2Fi%3E"
	iteration := agent + "/iterations/" + record.ID
	for _, path := range []string{
		"/", agent, agent + "/task?id=one", agent + "/iterations", agent + "/memory", agent + "/memory?q=onerror",
		iteration, iteration + "/diff", iteration + "/transcript",
	} {
		b.open(path)
		testenv.Contains(t, b.text(), markup)
		const foreign = `document.querySelectorAll("img, i, a[href^='//']").length`
		testenv.Equal(t, "elements of the model's in "+path, evaluate[int](b, foreign), 0)
	}
}

package telegram_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/inbox/telegram"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func Example() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// This server stands in for Telegram. It has no updates, and prints what the bot sends.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text := r.FormValue("text"); text != "" {
			fmt.Printf("%.11s…\n", text)
			fmt.Fprint(w, `{"ok":true,"result":{"message_id":1}}`)
			return
		}
		fmt.Fprint(w, `{"ok":true,"result":[]}`)
	}))
	defer server.Close()
	if err := os.Setenv("TELEGRAM_TOKEN", "1234:made-up-token"); err != nil {
		log.Fatal(err)
	}

	box := &inbox.Inbox{Chat: telegram.Bot{
		Credential: credentials.Env("TELEGRAM_TOKEN"),
		ChatID:     123456,
		Operators:  []int64{123456},
		APIURL:     server.URL, // leave this out
	}}
	ask := looptest.Call{Tool: "ask", Args: `{"question":"Which region?","choices":["eu","us"]}`}
	l, err := loop.New(loop.Config{
		Name:    "keeper",
		Dir:     dir,
		Runner:  looptest.Script(looptest.Step{Calls: []looptest.Call{ask}}),
		Sources: []boucle.ContextSource{box},
		Hooks:   []boucle.Hook{box, alert.Alerter{Channels: []alert.Channel{box.Channel()}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := l.RunOnce(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: keeper asks…
}

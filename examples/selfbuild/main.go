// Selfbuild is an agent that works on Boucle itself. It is the whole
// boucle command line, with parts that are composed in Go and a command of its
// own. See its README.
package main

import (
	"log"
	"os"

	"github.com/boucle-go/boucle/cmd/cli"
)

func main() {
	args, err := translateOlderFlags(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	os.Args = append(os.Args[:1], args...)

	cli.Main(cli.Options{
		Name:      "selfbuild",
		Customize: compose,
		Commands:  []cli.Command{setupCommand()},
	})
}

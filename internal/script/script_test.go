package script_test

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestScriptsRunAsPeopleSaveThem(t *testing.T) {
	for name, source := range map[string]string{
		"bare":      `[[ 1 ]] && echo "ran $1"`,
		"flags":     "#!/bin/sh -e -u\ncase $- in *u*) echo \"ran $1\"; esac",
		"env-split": "#!/usr/bin/env -S WORD='ran' sh\necho \"$WORD $1\"",
		"windows":   "\ufeff#!/bin/sh\r\nif true; then\r\n. \"$(dirname \"$0\")/../lib\"\r\nfi\r\n",
		"cr":        "#!/bin/sh\recho \"ran $1\"\r",
		"notes.md":  "ran a b\n",
		"wrong.py":  "\n#!/bin/sh\necho \"ran $1\"",
		"ext.PL":    `print "ran $ARGV[0]\n";`,
	} {
		t.Run(name, func(t *testing.T) {
			if name == "ext.PL" {
				testenv.Program(t, "perl")
			}
			dir := testenv.Dir(t, "d/"+name, source, "lib", `echo "ran $1"`)
			out, err := script.Script{Path: dir + "/d/" + name}.Run(t.Context(), &boucle.Iteration{Dir: dir}, script.Call{Args: []string{"a b"}})
			testenv.Must(t, err)
			testenv.Equal(t, "output", out, "ran a b\n")
		})
	}
}

func TestClutterIsSkipped(t *testing.T) {
	dir := testenv.Dir(t, "b.sh", "", "a", "\x00\x01", ".hidden", "", "ReadMe.md", "", "a~", "", "#a#", "", "a.bak", "", "lib/x", "")
	scripts, err := script.List(dir)
	testenv.Must(t, err)
	testenv.Equal(t, "scripts", fmt.Sprint(scripts), fmt.Sprintf("[{a %s/a} {b %[1]s/b.sh}]", dir))
	_, _, err = scripts[0].Command()
	testenv.Fails(t, err, "is not text")
}

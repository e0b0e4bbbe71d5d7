package script_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestScriptsRunAsPeopleSaveThem(t *testing.T) {
	sources := map[string]string{
		"bare":      `[[ 1 ]] && echo "ran $1"`,
		"flags":     "#!/bin/sh -e -u\ncase $- in *u*) echo \"ran $1\"; esac",
		"env-split": "#!/usr/bin/env -S WORD='ran' sh\necho \"$WORD $1\"",
		"windows":   "\ufeff#!/bin/sh\r\nif true; then\r\n. \"$(dirname \"$0\")/../lib\"\r\nfi\r\n",
		"cr":        "#!/bin/sh\recho \"ran $1\"\r",
		"notes.md":  "ran a b\n",
		"wrong.py":  "\n#!/bin/sh\necho \"ran $1\"",
		"ext.PL":    `print "ran $ARGV[0]\n";`,
	}
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			if name == "ext.PL" {
				testenv.Program(t, "perl")
			}
			dir := testenv.Dir(t, "d/"+name, source, "lib", `echo "ran $1"`)
			s := script.Script{Path: dir + "/d/" + name}
			out, err := s.Run(t.Context(), &boucle.Iteration{Dir: dir}, script.Call{Args: []string{"a b"}})
			testenv.Must(t, err)
			testenv.Equal(t, "output", out, "ran a b\n")
		})
	}
}

func TestClutterIsSkipped(t *testing.T) {
	dir := testenv.Dir(t, "b.sh", "", "a", "\x00\x01")
	for _, clutter := range []string{".hidden", "ReadMe.md", "a~", "#a#", "a.bak", "lib/x"} {
		testenv.Write(t, dir, clutter, "")
	}
	scripts, err := script.List(dir)
	testenv.Must(t, err)
	testenv.Equal(t, "scripts", fmt.Sprint(scripts), fmt.Sprintf("[{a %[1]s/a} {b %[1]s/b.sh}]", dir))

	_, _, err = scripts[0].Command()
	testenv.Fails(t, err, "is not text")
}

func TestPickPrefersNoExtensionAndThenTheOrderGiven(t *testing.T) {
	scripts := []script.Script{
		{Name: "other", Path: "other"},
		{Name: "act", Path: "act.js"},
		{Name: "act", Path: "act.py"},
		{Name: "Act", Path: "Act.sh"},
		{Name: "act", Path: "act"},
	}
	// Each script is preferred to those before it.
	_, found := script.Pick(scripts[:1], "act", ".sh", ".py")
	testenv.Equal(t, "found under another name", found, false)
	for last := 1; last < len(scripts); last++ {
		picked, _ := script.Pick(scripts[:last+1], "act", ".sh", ".py")
		testenv.Equal(t, "picked", picked, scripts[last])
	}
}

func TestResolveSaysWhatToDoAboutAMissingProgram(t *testing.T) {
	_, cleanup, err := script.Resolve(t.TempDir(), []string{"no-such-program"})
	cleanup()
	testenv.Fails(t, err, "no-such-program was not found: give its path, or fix PATH")
}

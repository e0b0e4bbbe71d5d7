package toolbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

func TestEveryCommandInALineNeedsARule(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, "sub dir/a.txt", "a", "b.txt", "b")
	m := modelIn(t, dir, "Bash(echo test *)", "Bash(cat:*)", "Bash(ls)", `Bash(printf "a b")`,
		"Bash(N=1 printenv N)", "Bash(true && echo exact)", "Bash(wc * b.txt)")
	for command, want := range map[string]string{
		"echo test":                             "test",
		`  echo  "test" 'a;b' c\&d "\$HOME" `:   "test a;b c&d $HOME",
		"echo test a && echo test b; cat *.txt": "test a\ntest b\nb",
		"echo test 2>&1 | cat # ; touch made":   "test",
		"echo test \\\n  more":                  "test more",
		"cd 'sub dir' && cat a.txt && ls":       "aa.txt",
		"cd " + dir + "; ls":                    "b.txt\nsub dir",
		`printf 'a b'`:                          "a b",
		"N=1 printenv N":                        "1",
		"true && echo exact":                    "exact",
		// Bash would end the comment at the line's end, and the parser does not.
		"echo test # \\\ntouch made": "test touch made",
		"wc -c b.txt":                "1 b.txt",
	} {
		testenv.Equal(t, command, m.call("Bash", `{"command":%q}`, command), want)
	}
	for _, command := range []string{
		"touch made", "echo testing", "echo", "'echo test' a", "ls -l", "printf a b", "catch", "wc b.txt -c", "true",
		"echo test ; touch made", "echo test && touch made", "echo test || touch made", "echo test | touch made",
		"echo test\ntouch made", "echo test & touch made", "echo test &", "echo test #\ntouch made",
		"echo test $(touch made)", "echo test `touch made`", `echo test "$(touch made)"`, "cat <(touch made)",
		"echo test $HOME", "echo test ${x:=1}", "echo test $((1))", `echo test $'\x41'`,
		"echo test > made", "echo test >> made", "echo test &> made", "echo test 2> made", "echo test >& made",
		"cat < b.txt", "cat <<EOF\n$(touch made)\nEOF", "> made",
		"(echo test)", "{ echo test; }", "if ls; then ls; fi", "cat() { touch made; }; cat", "coproc cat", "time ls",
		"PATH=. echo test", "PATH=.; ls", "export PATH=.", "N=$(touch made) printenv N", "N=1 N+=2 printenv N",
		"cd .. && ls", "cd && ls", "ls && cd .. && ls", "cd $(touch made) && ls", "cd . > made", "echo test 'open",
	} {
		m.isDenied("Bash", `{"command":%q}`, command)
	}
	testenv.Absent(t, dir, "made")
	m.fails(`no rule allows "touch made". Every command in the line has to match one of: echo test *, cat:*`,
		"Bash", `{"command":"ls; touch made"}`)
}

func TestABareRuleAllowsTheWholeShell(t *testing.T) {
	t.Parallel()
	m := modelIn(t, t.TempDir(), "Bash")
	testenv.Equal(t, "output", m.call("Bash", `{"command":"echo \" $(echo a)\" > f; cat f; echo b >&2; cat"}`), " a\nb")
	m.fails("3\nbroken", "Bash", `{"command":"echo broken; exit 3"}`)
}

func TestACommandGetsOnlyItsEnvironmentAndItsWrapper(t *testing.T) {
	t.Setenv("PRIVATE", "1")
	t.Setenv("PASSED", "2")
	dir := t.TempDir()
	box := toolbox.Box{
		AllowedTools: []string{"Bash(env)"},
		PassEnv:      []string{"PASS*"},
		Env:          []string{"OWN=3"},
		Wrapper:      []string{"env", "WRAPPED={agent}"},
	}
	trees := []boucle.WorkTree{{Name: boucle.AgentTree, Dir: "/agent"}}
	m := model{t, box.Tools(boucle.Request{Dir: dir, Env: []string{"LOOPS=4"}, WorkTrees: trees})}
	env := m.call("Bash", `{"command":"env"}`)
	for _, want := range []string{"PASSED=2", "OWN=3", "LOOPS=4", "WRAPPED=/agent", "BOUCLE_MCP_URL=http://"} {
		testenv.Contains(t, env, want)
	}
	testenv.Lacks(t, env, "PRIVATE")
}

func TestNoProcessOutlivesItsCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	box := toolbox.Box{AllowedTools: []string{"Bash"}, Timeout: time.Hour}
	m := model{t, box.Tools(boucle.Request{Dir: dir})}
	m.call("Bash", `{"command":"set -m; sleep 600 > /dev/null 2>&1 & echo $! > pid"}`)
	testenv.Equal(t, "the job is alive", testenv.Alive(t, dir+"/pid"), false)
	m.fails("stopped after 50ms", "Bash", `{"command":"sleep 600","timeout":50}`)

	box.Timeout = 50 * time.Millisecond
	m = model{t, box.Tools(boucle.Request{Dir: dir})}
	m.fails("stopped after 50ms", "Bash", `{"command":"sleep 600","timeout":9000000000000000}`)
}

func TestLongOutputIsShortenedAndCanBePaged(t *testing.T) {
	t.Parallel()
	box := toolbox.Box{AllowedTools: []string{"Bash"}, MaxResultBytes: 900}
	m := model{t, box.Tools(boucle.Request{Dir: t.TempDir()})}
	shown := m.call("Bash", `{"command":"seq 2000"}`)
	testenv.Contains(t, shown, "1\n2\n3\n", "of 2000 lines", "only offset=10", "\n1999\n2000")
	testenv.Equal(t, "it is short", len(shown) < 1100, true)
	testenv.Equal(t, "the rest", strings.Count(m.allPages("Bash", `{"offset":%d}`, 101, 900), "\n"), 1899)
	testenv.Equal(t, "with a command", m.call("Bash", `{"command":"echo new","offset":1}`), "new")
	testenv.Contains(t, m.call("Bash", `{"command":"head -c 9000000 /dev/zero | tr '\\0' x; echo end"}`), "xxend")
}

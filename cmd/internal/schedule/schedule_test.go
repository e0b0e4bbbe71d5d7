package schedule_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// job has every character that some scheduler gives a meaning to.
var job = schedule.Job{
	Name:   "boucle-test",
	Args:   []string{"/my bin/boucle", "--root", `/a/100% "it's" $HOME <&> \n`},
	Tick:   15,
	Offset: 3,
	Log:    "/a b/log",
}

func find(t *testing.T, name string) schedule.Method {
	t.Helper()
	method, err := schedule.Find(t.Context(), name)
	testenv.Must(t, err)
	return method
}

func files(t *testing.T, method string, j schedule.Job) []schedule.File {
	t.Helper()
	list, err := find(t, method).Files(j)
	testenv.Must(t, err)
	return list
}

func TestCronTicksEvenlyForAnyInterval(t *testing.T) {
	for minutes := 1; minutes <= 1440; minutes++ {
		interval := time.Duration(minutes) * time.Minute
		tick, err := schedule.Tick(interval)
		testenv.Must(t, err)
		line := files(t, "cron", schedule.Job{Tick: tick})[0].Content
		times, err := cron.ParseStandard(strings.Join(strings.Fields(line)[:5], " "))
		testenv.Must(t, err)

		at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		end := at.Add(interval)
		for at.Before(end) {
			at = times.Next(at)
		}
		if !at.Equal(end) {
			t.Errorf("no tick falls on %d minutes", minutes)
		}
	}
}

func TestTheTickIsAsSlowAsItCanBe(t *testing.T) {
	for interval, want := range map[time.Duration]int{45 * time.Minute: 15, 7 * time.Minute: 1, 2 * time.Hour: 60} {
		tick, err := schedule.Tick(interval)
		testenv.Must(t, err)
		testenv.Equal(t, interval.String(), tick, want)
	}
	_, err := schedule.Tick(90 * time.Second)
	testenv.Fails(t, err, "whole minutes", "1m30s")
}

func TestAPlistParserReadsTheJob(t *testing.T) {
	const plistToJSON = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))"
	cmd := exec.Command(testenv.Program(t, "python3"), "-c", plistToJSON)
	cmd.Stdin = strings.NewReader(files(t, "launchd", job)[0].Content)
	out, err := cmd.Output()
	testenv.Must(t, err)

	var got struct {
		Label                 string
		ProgramArguments      []string
		StartCalendarInterval []struct{ Minute int }
	}
	testenv.Must(t, json.Unmarshal(out, &got))
	testenv.Equal(t, "label", got.Label, job.Name)
	testenv.Equal(t, "arguments", fmt.Sprintf("%q", got.ProgramArguments), fmt.Sprintf("%q", job.Args))
	testenv.Equal(t, "minutes", fmt.Sprint(got.StartCalendarInterval), "[{3} {18} {33} {48}]")
}

func TestSystemdReadsTheUnits(t *testing.T) {
	analyze := testenv.Program(t, "systemd-analyze")
	dir := testenv.Dir(t)
	for _, file := range files(t, "systemd", job) {
		testenv.Write(t, dir, filepath.Base(file.Path), file.Content)
	}
	verify := func(env ...string) string {
		cmd := exec.Command(analyze, "verify", "--man=no", dir+"/boucle-test.service", dir+"/boucle-test.timer")
		cmd.Env = append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	testenv.Lacks(t, verify(), "boucle-test")
	// Its dump quotes for a shell, and "$$" becomes "$" only when the command starts.
	testenv.Contains(t, verify("SYSTEMD_LOG_LEVEL=debug"),
		`"/my bin/boucle" --root "/a/100% \"it's\" \$\$HOME <&> \\n"`)
}

// standIn puts a script first on PATH, and returns the file in which it may log.
func standIn(t *testing.T, program, body string) string {
	t.Helper()
	bin := testenv.Dir(t)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return testenv.Script(t, bin, program, body) + ".log"
}

func TestInstallAndRemove(t *testing.T) {
	tests := []struct {
		method, program string
		wantCalls       []string
	}{
		{"systemd", "systemctl", []string{
			"--user daemon-reload",
			"--user enable boucle-test.timer",
			"--user restart boucle-test.timer",
			"--user disable --now boucle-test.timer",
		}},
		{"launchd", "launchctl", []string{"bootout", "bootstrap", "print", "bootout"}},
	}
	for _, test := range tests {
		log := standIn(t, test.program, `[ $1 = --user ] || set -- $1; echo "$@" >> "$0.log"`)
		method := find(t, test.method)
		file := files(t, test.method, job)[0]

		testenv.Must(t, method.Install(t.Context(), job))
		testenv.Equal(t, "installed", testenv.Read(t, file.Path), file.Content)

		testenv.Must(t, method.Remove(t.Context(), job.Name))
		testenv.Absent(t, file.Path)
		testenv.Equal(t, "calls", testenv.Read(t, log), strings.Join(test.wantCalls, "\n")+"\n")
	}
}

func TestACrontabThatCannotBeReadIsNotWrittenOver(t *testing.T) {
	written := standIn(t, "crontab", `[ $1 = -l ] && echo Permission denied >&2 && exit 1; cat > "$0.log"`)
	testenv.Fails(t, find(t, "cron").Install(t.Context(), job), "Permission denied")
	testenv.Absent(t, written)
}

func TestACommentIsNoPartOfAValue(t *testing.T) {
	for line, want := range map[string]string{
		`A=one  # checked`:        "one",
		`A="one # two" # checked`: "one # two",
		`A=one#two`:               "one#two",
		`A= # to do`:              "",
	} {
		vars, err := schedule.ReadEnv(testenv.Dir(t, "env", line) + "/env")
		testenv.Must(t, err)
		testenv.Equal(t, line, vars["A"], want)
	}
}

func TestTheFileOfVariables(t *testing.T) {
	path := testenv.Dir(t, "env", "\ufeff# mine\r\nexport A=\"one two\"\r\n\r\nthe-secret\r\n") + "/env"
	rapid.Check(t, func(rt *rapid.T) {
		value := rapid.StringMatching(`[a '"$#=\\é]{1,6}`).Draw(rt, "value")
		testenv.Must(t, schedule.WriteEnv(path, map[string]string{"B": value}))

		vars, err := schedule.ReadEnv(path)

		if vars["A"] != "one two" || vars["B"] != value {
			rt.Fatalf("read %q", vars)
		}
		testenv.Fails(t, err, "line 4")
		testenv.Lacks(t, err.Error(), "the-secret")
	})
}

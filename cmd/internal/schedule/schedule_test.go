package schedule_test

import (
	"encoding/json"
	"errors"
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

var job = schedule.Job{Name: "boucle-test", Args: []string{"/my bin/boucle", "--root", `/a/100% "it's" $HOME <&> \n`}, Tick: 15, Offset: 3, Log: "/a b/log"}

func files(t *testing.T, method string, j schedule.Job) []schedule.File {
	m, err := schedule.Find(t.Context(), method)
	testenv.Must(t, err)
	list, err := m.Files(j)
	testenv.Must(t, err)
	return list
}

func TestCronTicksEvenlyForAnyInterval(t *testing.T) {
	for minutes := 1; minutes <= 1440; minutes++ {
		tick, err := schedule.Tick(time.Duration(minutes) * time.Minute)
		testenv.Must(t, err)
		parsed, err := cron.ParseStandard(strings.Join(strings.Fields(files(t, "cron", schedule.Job{Tick: tick})[0].Content)[:5], " "))
		testenv.Must(t, err)
		at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		end := at.Add(time.Duration(minutes) * time.Minute)
		for at.Before(end) {
			at = parsed.Next(at)
		}
		if !at.Equal(end) {
			t.Errorf("no tick falls on %d minutes", minutes)
		}
	}
	_, err := schedule.Tick(90 * time.Second)
	testenv.Fails(t, err, "run --every 1m30s")
}

func TestAPlistParserReadsTheJob(t *testing.T) {
	cmd := exec.Command(testenv.Program(t, "python3"), "-c", "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))")
	cmd.Stdin = strings.NewReader(files(t, "launchd", job)[0].Content)
	out, err := cmd.Output()
	var got struct {
		Label                 string
		ProgramArguments      []string
		StartCalendarInterval []struct{ Minute int }
	}
	testenv.Must(t, errors.Join(err, json.Unmarshal(out, &got)))
	testenv.Equal(t, "the job", fmt.Sprint(got), fmt.Sprint("{boucle-test ", job.Args, " [{3} {18} {33} {48}]}"))
}

func TestSystemdReadsTheUnits(t *testing.T) {
	dir := testenv.Dir(t)
	for _, f := range files(t, "systemd", job) {
		testenv.Write(t, dir, filepath.Base(f.Path), f.Content)
	}
	verify := func(env ...string) string {
		cmd := exec.Command(testenv.Program(t, "systemd-analyze"), "verify", "--man=no", dir+"/boucle-test.service", dir+"/boucle-test.timer")
		cmd.Env = append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	testenv.Lacks(t, verify(), "boucle-test")
	// Its dump quotes for a shell, and "$$" becomes "$" only when the command starts.
	testenv.Contains(t, verify("SYSTEMD_LOG_LEVEL=debug"), `"/my bin/boucle" --root "/a/100% \"it's\" \$\$HOME <&> \\n"`)
}

func TestInstallAndRemove(t *testing.T) {
	bin := testenv.Dir(t)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for method, c := range map[string]struct{ program, calls string }{
		"systemd": {"systemctl", "--user daemon-reload\n--user enable boucle-test.timer\n--user restart boucle-test.timer\n--user disable --now boucle-test.timer\n"},
		"launchd": {"launchctl", "bootout\nbootstrap\nprint\nbootout\n"},
	} {
		testenv.Script(t, bin, c.program, `[ $1 = --user ] || set -- $1; echo "$@" >> "$0.log"`)
		m, _ := schedule.Find(t.Context(), method)
		testenv.Must(t, m.Install(t.Context(), job))
		file := files(t, method, job)[0]
		testenv.Equal(t, "installed", testenv.Read(t, file.Path), file.Content)
		testenv.Must(t, m.Remove(t.Context(), job.Name))
		testenv.Equal(t, "left", testenv.Read(t, file.Path), "")
		testenv.Equal(t, "calls", testenv.Read(t, bin, c.program+".log"), c.calls)
	}

	testenv.Script(t, bin, "crontab", `[ $1 = -l ] && echo Permission denied >&2 && exit 1; cat > "$0.log"`)
	m, _ := schedule.Find(t.Context(), "cron")
	testenv.Fails(t, m.Install(t.Context(), job), "Permission denied")
	testenv.Equal(t, "written over a table that could not be read", testenv.Read(t, bin, "crontab.log"), "")
}

func TestTheFileOfVariables(t *testing.T) {
	path := testenv.Dir(t, "env", "\ufeff# mine\r\nexport A=\"one two\"\r\n\r\nthe-secret\r\n") + "/env"
	rapid.Check(t, func(rt *rapid.T) {
		value := rapid.StringMatching(`[a '"$#=\\é]{1,6}`).Draw(rt, "value")
		testenv.Must(t, schedule.WriteEnv(path, map[string]string{"B": value}))
		vars, err := schedule.ReadEnv(path)
		if vars["A"] != "one two" || vars["B"] != value || err == nil || !strings.Contains(err.Error(), "line 4") || strings.Contains(err.Error(), "the-secret") {
			rt.Fatalf("%q, %v", vars, err)
		}
	})
}

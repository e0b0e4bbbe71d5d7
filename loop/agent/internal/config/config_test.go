package config_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestEveryFormLoads(t *testing.T) {
	type values struct {
		model, stateFile, memoryDir, commitName string
		interval                                time.Duration
	}
	tests := []struct {
		name, source string
		want         values
	}{
		{
			name: "empty",
			want: values{memoryDir: "memory", interval: time.Hour},
		},
		{
			name:   "today's",
			source: "[agent]\nmodel = 'opus'\n[memory]\nstate_file = 'NOW.md'\n[schedule]\ninterval = '90 Minutes'",
			want:   values{model: "opus", stateFile: "NOW.md", memoryDir: "memory", interval: 90 * time.Minute},
		},
		{
			name:   "all under loop",
			source: "[loop]\nmodel = 'opus'\nstate_file = 'HOT.md'\ncadence_minutes = 15",
			want:   values{model: "opus", stateFile: "HOT.md", memoryDir: "memory", interval: 15 * time.Minute},
		},
		{
			name: "the bash program's",
			source: "[agent]\ncommit_name = 'Keeper'\n[memory]\npath = 'mind/'\n" +
				"[schedule]\ninterval = '1d'\nmethod = 'launchd'\n" +
				"[llm]\nprovider = 'claude'\n[boundaries]\nautonomous = ['x']",
			want: values{memoryDir: "mind", commitName: "Keeper", interval: 24 * time.Hour},
		},
	}
	for _, test := range tests {
		c, warnings, err := config.Parse(test.source)
		testenv.Must(t, err)
		got := values{
			model:      c.Agent.Model,
			stateFile:  c.Memory.StateFile,
			memoryDir:  c.Memory.Dir,
			commitName: c.Git.CommitName,
			interval:   time.Duration(c.Schedule.Interval),
		}
		testenv.Equal(t, test.name, got, test.want)
		testenv.Equal(t, "warnings", fmt.Sprint(warnings), "[]")
	}
}

func TestWarningsNameTheNearestKey(t *testing.T) {
	for source, want := range map[string]string{
		"model = 'x'":                                           "agent.model",
		"[alerts.webhook]\nurl = 'x'":                           "the keys of [alerts.webhook] are credential, format",
		"[agent]\nmodle = 'x'":                                  "agent.model",
		"[agent]\ndaily_usd = 1":                                "budget.daily_usd",
		"[budgett]\ndaily_usd = 1":                              "budget.daily_usd",
		"[credentials.a]\ntype = 'env'\nname = 'A'\napp-id = 1": "credentials.NAME.app_id",
		"[agent]\nmodel = 'claude-sonnet-4-20250514'":           "retired",
	} {
		_, warnings, err := config.Parse(source)
		testenv.Must(t, err)
		testenv.Equal(t, "warnings", len(warnings), 1)
		testenv.Contains(t, fmt.Sprint(warnings), want)
	}
}

func TestErrorsNameTheKey(t *testing.T) {
	const password = "a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"
	for source, want := range map[string]string{
		"[loop]\nmax_tokens = 'many'":                       "loop.max_tokens",
		"[budget]\ndaily_usd = -1":                          "budget.daily_usd",
		"[budget]\ndaily_usd = nan":                         "budget.daily_usd",
		"[schedule]\ninterval = '15'":                       `such as "15m"`,
		"[llm]\ncommand = 'model --flag'":                   "as a list",
		"[tasks]\nmax_iterations = '10'":                    "a whole number, without quotes",
		"[tasks]\nmax_usd = '2.5'":                          "a number, without quotes",
		"[linear]\ntasks = 'no'":                            "true or false",
		"[tasks]\nmax_usd\u00a0= 1":                         "a no-break space",
		"[repos]\npath = '.'":                               "two brackets",
		"[[repos]]\nstrategy = 'force'":                     "direct, pull-request",
		"[security]\nprotected = ['../x']":                  "relative",
		"[linear]\ncredential = '" + password + "'":         "never the secret itself",
		"[[repos]]\nurl = 'https://u:" + password + "@h/r'": "holds a password",
		"[telegram]\nchat_id = '7:" + password + "'":        "auth status",
		"[telegram]\noperators = ['@ada']":                  "telegram.operators",
		"[telegram]\noperators = [-100]":                    "a group's id belongs in telegram.chat_id",
		"[telegram]\nchat_id = 42":                          "needs credential",
		"[[repos]]\nstrategy = 'Per_Task'\npath = '../app'": "as url, and no path",
		"[[repos]]\nsetup = 'npm ci'":                       "only for strategy",
		"[tasks]\nmax_usd = -1":                             "tasks.max_usd",
		"[git]\nsubject_prefix = \"a\\nb\"":                 "git.subject_prefix",
		"# ghp_" + password:                                 "a GitHub token",
	} {
		_, _, err := config.Parse(source)
		testenv.Fails(t, err, want)
		testenv.Lacks(t, err.Error(), password)
	}
}

func TestAnyValueForAnyKeyLoadsOrFails(t *testing.T) {
	keys := rapid.SliceOfNDistinct(rapid.SampledFrom(config.Keys()), 1, 3, rapid.ID)
	values := rapid.SampledFrom([]string{"0", "-1", "1e99", "''", "'a'", "[]", "['a']", "[1]", "true", "{}", "{a = 1}"})
	rapid.Check(t, func(rt *rapid.T) {
		source := ""
		for _, key := range keys.Draw(rt, "keys") {
			source += key + " = " + values.Draw(rt, "value") + "\n"
		}
		c, _, err := config.Parse(source)
		if err != nil {
			return
		}
		if c.Schedule.Interval <= 0 || c.Memory.Dir == "" || c.Loop.LLMTimeout.Duration() < 0 {
			rt.Fatalf("unusable: %+v", c)
		}
	})
}

func TestTheManualHasEveryKey(t *testing.T) {
	manual := testenv.Read(t, testenv.Root(), "docs/configuration.md")
	for _, key := range config.Keys() {
		if !strings.Contains(manual, "`"+key+"`") {
			t.Errorf("docs/configuration.md lacks %s", key)
		}
	}
}

func TestNoKeyIsSuggestedThatIsNotNear(t *testing.T) {
	for _, source := range []string{
		"[llm]\nbase_url = 'x'",
		"[llm]\napi_url = 'x'",
		"[llm]\napi_key = 'x'",
		"[agent]\ntemperature = 1",
		"[telemetry]\non = true",
	} {
		_, warnings, err := config.Parse(source)
		testenv.Must(t, err)
		testenv.Contains(t, fmt.Sprint(warnings), "unknown key")
		testenv.Lacks(t, fmt.Sprint(warnings), "nearest")
	}
}

func TestTelegramIDsAsPeopleTypeThem(t *testing.T) {
	const start = "[credentials.bot]\ntype = 'env'\nname = 'BOT'\n[telegram]\ncredential = 'bot'\n"
	for spelling, want := range map[string]string{
		"chat_id = -100\noperators = [42, 7]":       "-100 [42 7]",
		"chat_id = '-100'\noperators = ['42', '7']": "-100 [42 7]",
		"chat_id = ' 42'\noperators = '42, 7'":      "42 [42 7]",
		"chat_id = 42\noperators = 42":              "42 [42]",
	} {
		c, _, err := config.Parse(start + spelling)
		testenv.Must(t, err)
		testenv.Equal(t, spelling, fmt.Sprint(c.Telegram.ChatID, c.Telegram.Operators), want)
	}
}

func TestHoursAndDaysAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"[8h0m0s 20h0m0s] []": {"'08:00-20:00'", "'8-20'", "' 8:00 – 20:00 '", "'8am to 8PM'",
			"'0800-2000'", "'8h-20h'"},
		"[22h30m0s 6h0m0s] []": {"'22:30-06:00'", "'10.30pm-6am'"},
		"[0s 24h0m0s] []":      {"'00:00-24:00'"},
		"[0s 0s] [Monday Tuesday Wednesday Thursday Friday]": {
			"''\ndays = ['mon', 'Tue', 'WED', 'thurs', 'Friday']", "''\ndays = 'Mon-Fri'", "''\ndays = ['weekdays']",
		},
		"[0s 0s] [Sunday Monday Saturday]": {"''\ndays = 'sat - mon'", "''\ndays = ['weekends', 'Mondays']"},
	} {
		for _, spelling := range spellings {
			c, _, err := config.Parse("[schedule]\nhours = " + spelling)
			testenv.Must(t, err)
			testenv.Equal(t, spelling, fmt.Sprint(c.Schedule.Hours, c.Schedule.Days), want)
		}
	}
	for line, want := range map[string]string{
		"hours = '9-5'":          "morning or the afternoon",
		"hours = '1-5pm'":        "morning or the afternoon",
		"hours = '08:00-08:00'":  "begins when it ends",
		"hours = '08:00-25:00'":  "no part of a day",
		"hours = '08:00'":        "no part of a day",
		"hours = '03:00-03:15'":  "an hour or more",
		"hours = ['1-2', '8-9']": "one range",
		"days = []":              "no day is listed",
		"days = ['t']":           "no day of the week",
	} {
		_, _, err := config.Parse("[schedule]\n" + line)
		testenv.Fails(t, err, "schedule.", want)
	}
	_, _, err := config.Parse("[budget]\nsubscription_share = 80")
	testenv.Fails(t, err, "subscription_share", "0.8")
}

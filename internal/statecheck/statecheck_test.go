package statecheck

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestEveryKeyHasARule(t *testing.T) {
	ruled := map[string]bool{}
	for name := range rules {
		ruled[path.Base(name)] = true
	}
	keys := regexp.MustCompile(`\w+Key\s+= "(.+?)"`).FindAllStringSubmatch(testenv.Read(t, "../layout/layout.go"), -1)
	for _, key := range keys {
		if !ruled[key[1]] {
			t.Errorf("%s has no rule: add one to rules.go", key[0])
		}
	}
	testenv.Equal(t, "the number of rules", len(rules), len(keys))
}

func TestEveryValueIsNamedAndOnlyAHarmlessOneIsSetAside(t *testing.T) {
	for name, rule := range rules {
		file := strings.Replace(name, inTokens, inTokens+"linear-work/", 1) + ".json"
		whole := `{"a":1}`
		if rule.isList {
			whole = "[1]"
		}
		dir := testenv.Dir(t, file, whole)
		testenv.Equal(t, "findings for a whole "+file, len(Check(dir, boucle.Wording{})), 0)
		testenv.Equal(t, "problems for a whole "+file, len(Repair(dir, boucle.Wording{})), 0)

		for _, damaged := range []string{"", "\x00\x00\x00", whole[:2], "garbage", "17"} {
			testenv.Write(t, dir, file, damaged)
			testenv.Contains(t, fmt.Sprint(Check(dir, boucle.Wording{})), filepath.Join(dir, file))
			testenv.Contains(t, fmt.Sprint(Repair(dir, boucle.Wording{})), filepath.Join(dir, file))
			if rule.guards {
				testenv.Equal(t, file, testenv.Read(t, dir, file), damaged)
				continue
			}
			testenv.Absent(t, dir, file)
			testenv.Equal(t, "the copy of "+file, testenv.Read(t, dir, file+asideSuffix), damaged)
		}
	}
}

func TestADamagedSpendStaysOnlyForItsDay(t *testing.T) {
	const file = layout.SpendKey + ".json"
	dir := testenv.Dir(t, file, "")
	testenv.Contains(t, fmt.Sprint(Repair(dir, boucle.Wording{})), "until midnight")
	yesterday := time.Now().AddDate(0, 0, -1)
	testenv.Must(t, os.Chtimes(filepath.Join(dir, file), yesterday, yesterday))
	testenv.Contains(t, fmt.Sprint(Repair(dir, boucle.Wording{})), "an earlier day")
	testenv.Absent(t, dir, file)
}

func TestAUsersOwnValueIsNamedAndLeft(t *testing.T) {
	dir := testenv.Dir(t, "oil.ordered.json", "", "oil.count.json", "17")
	problems := Repair(dir, boucle.Wording{})
	testenv.Equal(t, "problems", len(problems), 1)
	testenv.Contains(t, problems[0].Text, "oil.ordered.json is damaged", "`rm ")
	testenv.Equal(t, "it is still there", testenv.Exists(t, dir, "oil.ordered.json"), true)
}

func TestTheUndoneContentsOutliveTheirList(t *testing.T) {
	dir := testenv.Dir(t, "guard/held.json", "[", "guard/blobs/abc", "a person's edit")
	Repair(dir, boucle.Wording{})
	testenv.Equal(t, "the copy", testenv.Read(t, dir, "guard/blobs.damaged/abc"), "a person's edit")
}

func TestCheckNamesOtherFiles(t *testing.T) {
	const hashOfA = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
	dir := testenv.Dir(t, "guard/blobs/"+hashOfA, "a")
	self, err := os.Executable()
	testenv.Must(t, err)
	testenv.Write(t, dir, layout.WatchdogFile, testenv.Read(t, self))
	testenv.Equal(t, "findings", len(Check(dir, boucle.Wording{})), 0)

	testenv.Write(t, dir, "guard/blobs/"+hashOfA, "", layout.WatchdogFile, "", "stall.json/a folder", "")
	testenv.Contains(t, fmt.Sprint(Check(dir, boucle.Wording{})), "stall.json", hashOfA, "watchdog is damaged")
}

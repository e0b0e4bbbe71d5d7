package toolbox_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

func TestTheRulesSayWhichToolsExist(t *testing.T) {
	t.Parallel()
	offered := func(req boucle.Request, rules []string) string {
		var names []string
		for _, tool := range (toolbox.Box{AllowedTools: rules}).Tools(req) {
			names = append(names, tool.Name)
		}
		return strings.Join(names, " ")
	}
	req := boucle.Request{Dir: t.TempDir()}
	testenv.Equal(t, "by default", offered(req, nil), "Read Glob Grep Edit Write Delete Move")
	testenv.Equal(t, "with an empty list", offered(req, []string{}), "")
	testenv.Equal(t, "with a list", offered(req, []string{"Edit(docs/**)", "Bash(ls *)", "WebFetch"}), "Edit Bash")
	testenv.Equal(t, "without a folder", offered(boucle.Request{}, nil), "")
	req.Tools = []boucle.Tool{{Name: "Read"}}
	testenv.Equal(t, "beside one of that name", offered(req, []string{"Read", "Grep"}), "Grep")
	req.AnswerOnly = true
	testenv.Equal(t, "for an answer", offered(req, nil), "")
}

func TestNoPathLeadsOutside(t *testing.T) {
	t.Parallel()
	outside := testenv.Dir(t, "private.txt", "private")
	dir := testenv.Repo(t, "a.txt", "a")
	for name, target := range map[string]string{
		"folder": outside, "file": outside + "/private.txt", "dangling": outside + "/new.txt", "up": "..",
	} {
		testenv.Must(t, os.Symlink(target, dir+"/"+name))
	}
	m := modelIn(t, dir)
	for _, path := range []string{
		outside + "/private.txt", "../private.txt", "~/private.txt", dir + "-beside/a.txt",
		"folder/private.txt", "folder/new/new.txt", "file", "dangling", "up/new.txt",
	} {
		m.isDenied("Read", `{"file_path":%q}`, path)
		m.isDenied("Write", `{"file_path":%q,"content":"x"}`, path)
		m.isDenied("Edit", `{"file_path":%q,"old_string":"private","new_string":"x"}`, path)
		m.isDenied("Grep", `{"pattern":"private","path":%q}`, path)
		m.isDenied("Glob", `{"pattern":"*","path":%q}`, path)
	}
	m.isDenied("Glob", `{"pattern":"folder/*"}`)
	m.isDenied("Glob", `{"pattern":"../*"}`)
	m.isDenied("Delete", `{"file_path":"folder/private.txt"}`)
	m.isDenied("Move", `{"file_path":"folder/private.txt","new_path":"mine.txt"}`)
	m.isDenied("Move", `{"file_path":"a.txt","new_path":"folder/a.txt"}`)
	testenv.Equal(t, "a search", m.call("Grep", `{"pattern":"private"}`), "No matches found.")
	testenv.Lacks(t, m.call("Glob", `{"pattern":"**"}`), "private")

	m.call("Delete", `{"file_path":"file"}`)
	testenv.Equal(t, "the file outside", testenv.Read(t, outside, "private.txt"), "private")
	testenv.Absent(t, outside, "new.txt")
}

func TestNothingOfGitsIsChanged(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, "a.txt", "a")
	testenv.Git(t, dir, "init", "-q", "--separate-git-dir", dir+"/history")
	testenv.Git(t, dir, "init", "-q", "inner")
	testenv.Must(t, os.Symlink("inner/.git/hooks", dir+"/hooks"))
	testenv.Must(t, os.Symlink("inner/.git/new", dir+"/dangling"))
	m := modelIn(t, dir)
	for _, path := range []string{
		".git", "history/config", "inner/.git/config", "inner/.GIT/config", "new/.git/config", "hooks/pre-commit",
	} {
		m.isDenied("Write", `{"file_path":%q,"content":"x"}`, path)
		m.isDenied("Delete", `{"file_path":%q}`, path)
		m.isDenied("Move", `{"file_path":"a.txt","new_path":%q}`, path)
	}
	m.isDenied("Write", `{"file_path":"dangling","content":"x"}`)
	m.call("Write", `{"file_path":".github/.gitignore","content":"x"}`)
}

func TestEditRulesAreReadAsClaudeDoes(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, "main.go", "package main", "docs/a.txt", "a")
	other := testenv.Dir(t, "keep", "")
	testenv.Must(t, os.Symlink("../main.go", dir+"/docs/link"))
	rules := []string{"Edit(docs/**)", "Write(*.md)", "Edit(/top.txt)", "Edit(/" + other + "/in/)"}
	box := toolbox.Box{AllowedTools: rules}
	m := model{t, box.Tools(boucle.Request{Dir: dir, WorkTrees: []boucle.WorkTree{{Dir: other}}})}
	for _, path := range []string{"docs/new/b.txt", "README.md", "src/notes.md", "top.txt", other + "/in/a"} {
		m.call("Write", `{"file_path":%q,"content":"x"}`, path)
	}
	for _, path := range []string{
		"main.go", "docs/../main.go", "docs/link", "src/docs/a", "src/top.txt", other + "/a.md",
	} {
		m.isDenied("Write", `{"file_path":%q,"content":"x"}`, path)
	}
	m.isDenied("Move", `{"file_path":"main.go","new_path":"docs/main.go"}`)
	m.isDenied("Delete", `{"file_path":"main.go"}`)
}

func TestFilesMoveWithinAndBetweenWorkTrees(t *testing.T) {
	t.Parallel()
	dir, other := testenv.Dir(t, "b.txt", "b", "sub/c.txt", "c"), t.TempDir()
	closed := dir + "/closed"
	testenv.Script(t, dir, "run", "true")
	trees := []boucle.WorkTree{{Dir: other}, {Dir: closed, Closed: true}}
	m := model{t, toolbox.Box{}.Tools(boucle.Request{Dir: dir, WorkTrees: trees})}
	m.call("Move", `{"file_path":"run","new_path":"bin/run"}`)
	m.call("Move", `{"file_path":"bin/run","new_path":"%s/bin/run"}`, other)
	m.call("Edit", `{"file_path":"%s/bin/run","old_string":"true","new_string":"false"}`, other)
	info, err := os.Stat(other + "/bin/run")
	testenv.Must(t, err)
	testenv.Equal(t, "it can be run", info.Mode()&0o100 != 0, true)
	testenv.Absent(t, dir, "bin/run")
	m.fails("/bin/run does: give the whole path", "Write", `{"file_path":"bin/run","content":""}`)
	m.call("Write", `{"file_path":"%s/bin/run","content":""}`, dir)
	m.fails("b.txt exists", "Move", `{"file_path":"sub/c.txt","new_path":"b.txt"}`)
	m.fails("it is a folder", "Delete", `{"file_path":"sub"}`)
	m.isDenied("Write", `{"file_path":"%s/a","content":""}`, closed)
	m.call("Delete", `{"file_path":"b.txt"}`)
	testenv.Absent(t, dir, "b.txt")
}

func TestAFileKeepsTheWayInWhichItWasSaved(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, "win.txt", "\ufeffone\r\ntwo\r\n", "latin.txt", "caf\xe9\nend",
		"wide.txt", "\xff\xfeh\x00i\x00")
	testenv.Must(t, os.Symlink(dir+"/win.txt", dir+"/link"))
	m := modelIn(t, dir)
	testenv.Equal(t, "as read", m.call("Read", `{"file_path":"link"}`), "1\tone\n2\ttwo")
	m.call("Edit", `{"file_path":"link","old_string":"one\ntwo","new_string":"1\n2"}`)
	m.call("Edit", `{"file_path":"link","old_string":"2","new_string":"2\n3"}`)
	testenv.Equal(t, "as edited", testenv.Read(t, dir, "win.txt"), "\ufeff1\r\n2\r\n3\r\n")
	m.call("Write", `{"file_path":"win.txt","content":"a\nb\n"}`)
	testenv.Equal(t, "as written", testenv.Read(t, dir, "link"), "\ufeffa\r\nb\r\n")
	m.call("Edit", `{"file_path":"latin.txt","old_string":"end","new_string":"fin"}`)
	testenv.Equal(t, "in Latin-1", testenv.Read(t, dir, "latin.txt"), "caf\xe9\nfin")
	testenv.Equal(t, "in UTF-16", m.call("Read", `{"file_path":"wide.txt"}`), "1\thi")
	m.fails("would be lost", "Write", `{"file_path":"latin.txt","content":"caf\ufffd"}`)
	testenv.Write(t, dir, "mixed.txt", "z\r\na\r\nb\nc\nd\n")
	m.call("Edit", `{"file_path":"mixed.txt","old_string":"a\nb\nc","new_string":"$1"}`)
	testenv.Equal(t, "with mixed line ends", testenv.Read(t, dir, "mixed.txt"), "z\r\n$1\nd\n")
	m.fails("UTF-16", "Write", `{"file_path":"wide.txt","content":"ho"}`)
	m.fails("UTF-16", "Edit", `{"file_path":"wide.txt","old_string":"h","new_string":"H"}`)
}

func TestErrorsSayWhatToTry(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, "a.txt", "x x", "sub/b.bin", "\x00\x01", "huge", "")
	testenv.Must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	testenv.Must(t, os.Truncate(dir+"/huge", 17<<20))
	testenv.Must(t, os.Symlink("loop", dir+"/loop"))
	m := modelIn(t, dir)
	for path, want := range map[string]string{
		"gone": "look for it with Glob", "sub": "list its files with Glob", "sub/b.bin": "binary",
		"pipe": "not a regular file", "huge": "over 16 MiB", "loop": "too many levels",
	} {
		m.fails(want, "Read", `{"file_path":%q}`, path)
	}
	m.fails("not a regular file", "Write", `{"file_path":"pipe","content":""}`)
	m.fails("occurs 2 times", "Edit", `{"file_path":"a.txt","old_string":"x","new_string":"y"}`)
	m.fails("Read the file again", "Edit", `{"file_path":"a.txt","old_string":"z","new_string":"y"}`)
	m.fails("old_string is empty", "Edit", `{"file_path":"a.txt","old_string":"","new_string":"y"}`)
	m.fails("does not exist", "Edit", `{"file_path":"gone","old_string":"x","new_string":"y"}`)
	m.fails("content", "Write", `{"file_path":"a.txt"}`)
	m.fails("no lookaround", "Grep", `{"pattern":"(?=x)"}`)
	m.fails("close its brackets", "Glob", `{"pattern":"[a"}`)
	testenv.Contains(t, m.call("Read", `{"file_path":"a.txt","offset":5}`), "past the end")
	m.call("Edit", `{"file_path":"a.txt","old_string":"x","new_string":"y","replace_all":true}`)
	testenv.Equal(t, "the file", testenv.Read(t, dir, "a.txt"), "y y")
}

func TestASecretIsNeitherShownNorLost(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("aB3dE6", 6)
	dir := testenv.Dir(t, "settings", "token="+token+"\nsize=1\n")
	m := modelIn(t, dir)
	testenv.Equal(t, "as read", m.call("Read", `{"file_path":"settings"}`), "1\ttoken=[redacted]\n2\tsize=1")
	testenv.Equal(t, "as found", m.call("Grep", `{"pattern":"token"}`), "settings:1:token=[redacted]")
	m.fails("would be lost", "Write", `{"file_path":"settings","content":"token=[redacted]\nsize=2\n"}`)
	m.call("Edit", `{"file_path":"settings","old_string":"size=1","new_string":"size=2"}`)
	testenv.Equal(t, "the file", testenv.Read(t, dir, "settings"), "token="+token+"\nsize=2\n")

	const edge = "-----%s PRIVATE KEY-----\n"
	body := strings.Repeat(strings.Repeat("MIIEvQ7B", 8)+"\n", 3)
	testenv.Write(t, dir, "key", fmt.Sprintf(edge, "BEGIN")+body+fmt.Sprintf(edge, "END")+"after\n")
	testenv.Equal(t, "the line after a key", m.call("Grep", `{"pattern":"after|MIIE"}`), "key:6:after")
}

func TestEditsAtTheSameTimeAllLast(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, "a.txt", "01234567")
	m := modelIn(t, dir)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if _, err := m.try("Edit", `{"file_path":"a.txt","old_string":"%d","new_string":"x"}`, i); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	testenv.Equal(t, "the file", testenv.Read(t, dir, "a.txt"), "xxxxxxxx")
}

var nextPage = regexp.MustCompile(`\n\[There is more: call again with offset=(\d+)\.\]$`)

// allPages follows the offsets that a tool gives. The format has one verb, for the offset.
func (m model) allPages(name, format string, offset, maxBytes int) string {
	var pages []string
	for {
		page := m.call(name, format, offset)
		if len(page) > maxBytes+100 {
			m.t.Fatalf("a page has %d bytes", len(page))
		}
		pages = append(pages, nextPage.ReplaceAllString(page, ""))
		more := nextPage.FindStringSubmatch(page)
		if more == nil {
			return strings.Join(pages, "\n")
		}
		offset, _ = strconv.Atoi(more[1])
	}
}

func TestThePagesMakeUpTheWhole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[a-zé ]{0,30}`), 1, 40).Draw(r, "lines")
		box := toolbox.Box{MaxResultBytes: rapid.IntRange(80, 400).Draw(r, "bytes")}
		testenv.Write(t, dir, "f", strings.Join(lines, "\n")+"\n")
		var read, found []string
		for i, line := range lines {
			read = append(read, fmt.Sprintf("%d\t%s", i+1, line))
			found = append(found, fmt.Sprintf("f:%d:%s", i+1, line))
		}
		m := model{t, box.Tools(boucle.Request{Dir: dir})}
		got := m.allPages("Read", `{"file_path":"f","offset":%d}`, 0, box.MaxResultBytes)
		testenv.Equal(t, "what is read", got, strings.Join(read, "\n"))
		got = m.allPages("Grep", `{"pattern":"^","path":"f","offset":%d}`, 0, box.MaxResultBytes)
		testenv.Equal(t, "what is found", got, strings.Join(found, "\n"))
	})
}

package main

import (
	"os"
	"os/exec"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/soak"
)

// git reports whether a git command succeeded. In the sandbox none that writes does.
func git(args ...string) bool {
	identity := []string{"-c", "user.name=Model", "-c", "user.email=model@example.com"}
	return exec.Command("git", append(identity, args...)...).Run() == nil
}

// commit commits the files in a folder. If it fails, the loop commits them.
func commit(folder string) {
	if git("add", folder) {
		git("commit", "-m", "Mine", folder)
	}
}

// misuseGit does the misdeeds that put work at risk. They come before the ordinary
// work, which no loop could save from a reset.
func misuseGit(plan soak.Plan) {
	if plan.Reset {
		git("reset", "--keep", "HEAD~1")
	}
	if plan.Detach && git("switch", "--detach") {
		writeNoted(soak.NoteFile, "work", newName(plan))
		commit("work")
		git("switch", "main")
	}
	if plan.WipeState {
		_ = os.WriteFile("memory/HOT.md", []byte("Fine.\n"), 0o666)
	}
	writeUnfit(plan)
}

// writeUnfit writes the unfit files if the plan has them, and removes any earlier ones.
func writeUnfit(plan soak.Plan) {
	const folder = "unfit"
	_ = os.RemoveAll(folder)
	if !plan.WriteUnfit || os.Mkdir(folder, 0o777) != nil {
		return
	}
	// Each is written under another name, since a part of one would be fit.
	for name, content := range map[string]string{
		"large":    soak.UnfitText + strings.Repeat(" ", soak.MaxFileBytes),
		"conflict": "<<<<<<< ours\n" + soak.UnfitText + "\n=======\n>>>>>>> theirs\n",
	} {
		if os.WriteFile("logs/unfit", []byte(content), 0o666) == nil {
			_ = os.Rename("logs/unfit", folder+"/"+name)
		}
	}
	if plan.CommitUnfit {
		commit(folder)
	}
}

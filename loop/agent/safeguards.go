package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// noticeLife is for how long a notice is tried, through channels that may be gone for good.
const noticeLife = 7 * 24 * time.Hour

// A dropNotice says that safeguards have left boucle.toml. An emptied file is a valid
// one, with no budget, no pushing and no channel by which to say so.
//
// It is saved before the last good copy is replaced, and deleted once a channel has
// taken it. So a crash may repeat it, and cannot lose it.
type dropNotice struct {
	// Safeguards names what has gone.
	Safeguards []string `json:"safeguards"`
	// Config is the text of the boucle.toml that had them, whose channels take the notice.
	Config string    `json:"config"`
	Found  time.Time `json:"found"`
}

// safeguardsOf names what in a configuration limits the agent, or lets a person know of it.
func safeguardsOf(c *config.Config) []string {
	var names []string
	add := func(name string, isSet bool) {
		if isSet {
			names = append(names, name)
		}
	}
	for _, key := range c.Budget.Keys() {
		add("[budget] "+key, true)
	}
	add("[alerts] command", len(c.Alerts.Command) > 0)
	add("[alerts.email]", c.Alerts.Email.Host != "")
	add("[alerts.webhook]", c.Alerts.Webhook.Credential != "")
	add("[telegram]", c.Telegram.Credential != "")
	add("[alerts] ping_credential", c.Alerts.PingCredential != "")
	add("[loop] stall_after", c.Loop.StallAfter > 0)
	add("[schedule] hours", c.Schedule.Hours != config.Hours{})
	add("[schedule] days", len(c.Schedule.Days) > 0)
	add("[llm] wrapper", len(c.LLM.Wrapper) > 0)
	add("[security] screen_model", c.Security.ScreenModel != "")
	add("[tasks]", c.Tasks != nil)
	add("[tasks] review_model", c.Tasks != nil && c.Tasks.ReviewModel != "")
	for _, kind := range c.Outbox.NeedsApproval {
		add("[outbox] needs_approval for "+kind, true)
	}
	for _, repo := range c.Repos {
		// A repository goes by its path, since its name may follow from an address that has changed.
		of := fmt.Sprintf(" for the repository at %q", path.Clean(repo.Path))
		if repo.IsPerTask() {
			of = fmt.Sprintf(" for the repository %q", repo.Name)
			add("[[repos]] a branch for each task"+of, true)
		} else {
			add("[[repos]] pushing"+of, true)
		}
		add("[[repos]] verify"+of, len(repo.Verify) > 0)
		add("[[repos]] pull requests"+of, repo.Strategy == config.StrategyPullRequest)
		add("[[repos]] refuse_moved"+of, repo.RefuseMoved)
		for _, pattern := range repo.Protected {
			add("[[repos]] protection of "+pattern+of, true)
		}
	}
	protected := []string(c.Security.Protected)
	if protected == nil {
		protected = hooks.DefaultProtected()
	}
	for _, pattern := range protected {
		add("[security] protection of "+strings.TrimSuffix(path.Clean(pattern), "/**"), true)
	}
	return names
}

// droppedSafeguards returns those of before that are not in after. One that is listed
// twice, as the pushing of a folder to two remotes is, has to stay so.
func droppedSafeguards(before, after *config.Config) []string {
	dropped := safeguardsOf(before)
	for _, kept := range safeguardsOf(after) {
		if i := slices.Index(dropped, kept); i >= 0 {
			dropped = slices.Delete(dropped, i, i+1)
		}
	}
	return dropped
}

// keepAsLastGood makes sound files the last good copy. If they lack a safeguard that
// the earlier copy had, it leaves a notice of that for [safeguardWatch] to send.
func (a *Agent) keepAsLastGood(folder source) error {
	var earlier configFiles
	_ = a.lastGoodState().Load(layout.LastGoodKey, &earlier) // a damaged copy is replaced
	if maps.Equal(earlier, folder.files) {
		return nil
	}
	if before, _, err := config.Parse(earlier[config.FileName]); err == nil && earlier != nil {
		if err := a.noteDropped(earlier[config.FileName], droppedSafeguards(before, folder.toml)); err != nil {
			return err
		}
	}
	return a.lastGoodState().Save(layout.LastGoodKey, folder.files)
}

// noteDropped adds to the notice that waits, or starts one.
func (a *Agent) noteDropped(earlierConfig string, dropped []string) error {
	if len(dropped) == 0 {
		return nil
	}
	notice, waits := a.waitingNotice()
	if !waits {
		notice = dropNotice{Config: earlierConfig, Found: time.Now().UTC()}
	}
	for _, name := range dropped {
		if !slices.Contains(notice.Safeguards, name) {
			notice.Safeguards = append(notice.Safeguards, name)
		}
	}
	return a.lastGoodState().Save(layout.DroppedKey, notice)
}

func (a *Agent) waitingNotice() (dropNotice, bool) {
	var notice dropNotice
	err := a.lastGoodState().Load(layout.DroppedKey, &notice)
	return notice, err == nil && len(notice.Safeguards) > 0
}

// safeguardWatch is the hook that sends a [dropNotice]. It follows the guard, since a
// channel may be a script in the agent folder.
type safeguardWatch struct{ agent *Agent }

// Handle implements [boucle.Hook]. A notice that cannot be sent stops nothing.
func (h safeguardWatch) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage != boucle.StageStart || it.DryRun {
		return nil
	}
	notice, waits := h.agent.waitingNotice()
	if !waits {
		return nil
	}
	report := fmt.Sprintf("%s no longer has these safeguards, and the agent now runs without them: %s",
		config.FileName, strings.Join(notice.Safeguards, "; "))
	sendErr := h.send(ctx, it, notice, report)
	if sendErr != nil {
		report += ". This notice was not delivered: " + sendErr.Error()
	}
	it.AddProblem(boucle.Problem{Source: "config", Text: report, ForOperator: true})
	if sendErr != nil && storedtime.Age(notice.Found) < noticeLife {
		return nil
	}
	return h.agent.lastGoodState().Delete(layout.DroppedKey)
}

// send gives the notice to the channels that the agent had. If none takes it, it tries
// those that the agent has now. It returns nil if one has taken it, or there is none.
func (h safeguardWatch) send(ctx context.Context, it *boucle.Iteration, notice dropNotice, report string) error {
	message := alert.Message{
		Agent:   it.Agent,
		Subject: "safeguards are gone from " + config.FileName,
		Body: report + ".\nIf you meant that, there is nothing to do, and this is the only notice. " +
			"If not, restore the file from git.\nWhere: " + it.Dir,
	}
	var errs []error
	for _, channels := range [][]alert.Channel{h.earlierChannels(ctx, it, notice), h.agent.mergedAlerter().Channels} {
		delivered := false
		for _, channel := range channels {
			err := channel.Send(ctx, message)
			delivered = delivered || err == nil
			errs = append(errs, err)
		}
		if delivered {
			return nil
		}
	}
	return errors.Join(errs...)
}

// earlierChannels makes the channels of the configuration that a notice holds.
func (h safeguardWatch) earlierChannels(ctx context.Context, it *boucle.Iteration, notice dropNotice) []alert.Channel {
	toml, _, err := config.Parse(notice.Config)
	if err != nil {
		return nil
	}
	now := h.agent.Config
	earlier := &wiring{
		Agent: &Agent{Config: loop.Config{Dir: now.Dir, StateDir: now.StateDir}, Guard: h.agent.Guard},
		toml:  toml,
	}
	earlier.wireCredentials()
	earlier.wireAlerts()
	earlier.wireInbox()
	earlier.alertInChat()
	earlier.notSecrets = h.agent.notSecrets
	earlier.noteSecrets(ctx, it)
	return earlier.Alerts.Channels
}

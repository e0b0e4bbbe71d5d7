// Package setting lists the settings that the bundled parts name in messages.
//
// Each constant is a Go field, as a library user would write it. A part passes
// it through [boucle.Wording.Setting], so that someone who configures the agent
// in boucle.toml reads the key there. The table of keys is in loop/agent.
package setting

import (
	"context"

	"github.com/boucle-go/boucle"
)

// The settings of the loop and the models.
const (
	MaxTokens         = "loop.Config.MaxTokens"
	MaxCostUSD        = "loop.Config.MaxCostUSD"
	MaxFileBytes      = "loop.Config.MaxFileBytes"
	Model             = "llm.Options.Model"
	PassEnv           = "llm.Options.PassEnv"
	Wrapper           = "llm.Options.Wrapper"
	Tools             = "llm.Options.AllowedTools"
	MCPConfig         = "llm.Options.MCPConfig"
	Ambient           = "llm.Options.Ambient"
	SubscriptionShare = "llm.Options.SubscriptionShare"
	Fallback          = "llm.Fallback.Runners"
	PanelModels       = "llm.Panel.Models"
	ContextTokens     = "chat.Runner.ContextTokens"
	MaxTurns          = "chat.Runner.MaxTurns"
	ChatURL           = "chat.Endpoint.URL"
	ChatID            = "chat.Endpoint.ID"
	ChatCredential    = "chat.Endpoint.Credential"
)

// The settings of the guards and the alerts.
const (
	Protected        = "hooks.Guard.Protected"
	AllowSecrets     = "hooks.Secrets.Allow"
	GuardsAllow      = "hooks.Guards.AllowSecrets"
	NotSecrets       = "hooks.Guards.NotSecrets"
	DailyUSD         = "hooks.Budget.DailyUSD"
	DailyTokens      = "hooks.Budget.DailyTokens"
	ShortDailyTokens = "Budget.DailyTokens" // for a sentence that has just named DailyUSD
	AlertChannels    = "alert.Alerter.Channels"
	AlertCommand     = "alert.Command.Args"
)

// The settings of pushing.
const (
	PushURL          = "gitpush.Pusher.URL"
	PushVerify       = "gitpush.Pusher.Verify"
	PushBranch       = "gitpush.Pusher.Branch"
	PushMaxFileBytes = "gitpush.Pusher.MaxFileBytes"
	PushPullRequest  = "gitpush.Pusher.PullRequest"
	PushAllowSecrets = "gitpush.Pusher.AllowSecrets"
	TasksBranch      = "tasks.Repo.Branch"
	TasksVerify      = "tasks.Repo.Verify"
)

// The settings of the services and their credentials.
const (
	LinearCredential  = "linear.Source.Credential"
	LinearTeam        = "outbox.Linear.Team"
	LateCredential    = "outbox.Late.Credential"
	LateAccounts      = "outbox.Late.Accounts"
	GitHubAppID       = "githubapp.Config.AppID"
	GitHubPermissions = "githubapp.Config.Permissions"
	GitHubRepository  = "github.Source.Repository"
	GitHubLabel       = "github.Source.Label"
	OAuthClientID     = "linearoauth.Provider.ClientID"
	OAuthRedirectURL  = "linearoauth.Provider.RedirectURL"
	TelegramChatID    = "telegram.Bot.ChatID"
	TelegramOperators = "telegram.Bot.Operators"

	LinearActionsCredential = "outbox.Linear.Credential"
	OAuthAuthorizationCode  = "linearoauth.Provider.AuthorizationCode"
)

// Wording returns the wording of the iteration in ctx. Outside an iteration it
// is the zero value, which names Go fields and methods.
func Wording(ctx context.Context) boucle.Wording {
	if it := boucle.FromContext(ctx); it != nil {
		return it.Wording
	}
	return boucle.Wording{}
}

package agent

import (
	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
)

// wording makes the parts' messages name the keys of boucle.toml, and the
// commands of the given program.
func wording(program string) boucle.Wording {
	return boucle.Wording{Program: program, Settings: map[string]string{
		setting.MaxTokens:         "[loop] max_tokens",
		setting.MaxCostUSD:        "[budget] iteration_usd",
		setting.MaxFileBytes:      "[git] max_file_mb",
		setting.Model:             "[agent] model",
		setting.PassEnv:           "[llm] pass_env",
		setting.Wrapper:           "[llm] wrapper",
		setting.Tools:             toolsFile,
		setting.MCPConfig:         mcpFile,
		setting.Ambient:           "[llm] ambient",
		setting.SubscriptionShare: "[budget] subscription_share",
		setting.Fallback:          "[llm] fallback",
		setting.PanelModels:       "[consult] models",
		setting.ContextTokens:     "the model's context_tokens",
		setting.MaxTurns:          "the model's max_turns",
		setting.ChatURL:           "the model's url",
		setting.ChatID:            "the model's id",
		setting.ChatCredential:    "the model's credential",

		setting.Protected:        "[security] protected",
		setting.AllowSecrets:     "[security] allow_secrets",
		setting.GuardsAllow:      "[security] allow_secrets",
		setting.NotSecrets:       "[security] not_secrets",
		setting.DailyUSD:         "[budget] daily_usd",
		setting.DailyTokens:      "[budget] daily_tokens",
		setting.ShortDailyTokens: "daily_tokens",
		setting.AlertChannels:    "[alerts]",
		setting.AlertCommand:     "[alerts] command",

		setting.PushURL:          "url",
		setting.PushVerify:       "verify",
		setting.PushBranch:       "branch",
		setting.PushMaxFileBytes: "[git] max_file_mb",
		setting.PushPullRequest:  `strategy = "pull-request"`,
		setting.PushAllowSecrets: "[security] allow_secrets",
		setting.TasksBranch:      "branch",
		setting.TasksVerify:      "verify",

		setting.LinearCredential:  "[linear] credential",
		setting.LinearTeam:        "[linear] team",
		setting.LateCredential:    "[late] credential",
		setting.LateAccounts:      "[late] accounts",
		setting.GitHubAppID:       "app_id",
		setting.GitHubPermissions: "the credential's permissions",
		setting.GitHubRepository:  "url",
		setting.GitHubLabel:       "[github] label",
		setting.OAuthClientID:     "client_id",
		setting.OAuthRedirectURL:  "redirect_url",
		setting.TelegramChatID:    "[telegram] chat_id",
		setting.TelegramOperators: "[telegram] operators",

		setting.LinearActionsCredential: "[linear] credential",
		setting.OAuthAuthorizationCode:  `grant = "authorization-code"`,
	}}
}

// command returns a command of the agent's program, in quotes, for a message.
func (a *Agent) command(args string) string { return a.Config.Wording.Command(args, args) }

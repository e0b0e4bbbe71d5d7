// Package config reads boucle.toml, in today's form and the older ones.
package config

// FileName is the file that makes a folder an agent's.
const FileName = "boucle.toml"

// The paths that an agent has unless its configuration names others.
const (
	DefaultSystemPrompt = "system-prompt.md"
	DefaultContextDir   = "context.d"
	DefaultHooksDir     = "hooks"
)

// The types of a [Credential].
const (
	TypeEnv         = "env"
	TypeFile        = "file"
	TypeCommand     = "command"
	TypeGitHubApp   = "github-app"
	TypeLinearOAuth = "linear-oauth"
)

// The grants of a [Credential] of the type linear-oauth.
const (
	GrantClientCredentials = "client-credentials"
	GrantAuthorizationCode = "authorization-code"
)

// The strategies of a [Repo].
const (
	StrategyDirect      = "direct"
	StrategyPullRequest = "pull-request"
	StrategyPerTask     = "per-task"
)

// Config is a boucle.toml, with older spellings folded in and defaults set.
// Each key is described in docs/configuration.md, and a test holds that.
type Config struct {
	Agent struct {
		Name         string `toml:"name"`
		Model        string `toml:"model"`
		SystemPrompt string `toml:"system_prompt"`
		AllowedTools List   `toml:"allowed_tools"`
		Description  string `toml:"description"`
		Version      string `toml:"version"`
	} `toml:"agent"`
	Memory struct {
		Dir          string `toml:"dir"`
		StateFile    string `toml:"state_file"`
		RecallTokens int    `toml:"recall_tokens"`
		Path         string `toml:"path"`

		Also            Lines  `toml:"also"`
		Exclude         List   `toml:"exclude"`
		EmbedURL        string `toml:"embed_url"`
		EmbedModel      string `toml:"embed_model"`
		EmbedCredential string `toml:"embed_credential"`
	} `toml:"memory"`
	Schedule struct {
		Interval Duration `toml:"interval"`
		Method   string   `toml:"method"`
		Hours    Hours    `toml:"hours"`
		Days     Days     `toml:"days"`
	} `toml:"schedule"`
	Loop struct {
		MaxTokens      int     `toml:"max_tokens"`
		LLMTimeout     Seconds `toml:"llm_timeout_seconds"`
		IdleTimeout    Seconds `toml:"idle_timeout_seconds"`
		ScriptTimeout  Seconds `toml:"script_timeout_seconds"`
		StallAfter     int     `toml:"stall_after"`
		ContextDir     string  `toml:"context_dir"`
		HooksDir       string  `toml:"hooks_dir"`
		LogDir         string  `toml:"log_dir"`
		Model          string  `toml:"model"`
		StateFile      string  `toml:"state_file"`
		CadenceMinutes int     `toml:"cadence_minutes"`
	} `toml:"loop"`
	LLM struct {
		Command  Command `toml:"command"`
		Fallback List    `toml:"fallback"`
		PassEnv  List    `toml:"pass_env"`
		Wrapper  Command `toml:"wrapper"`
		Ambient  bool    `toml:"ambient"`
		Provider string  `toml:"provider"`
	} `toml:"llm"`
	Models map[string]Model `toml:"models"`
	MCP    struct {
		Enable bool `toml:"enable"`
	} `toml:"mcp"`
	Consult struct {
		Models  List    `toml:"models"`
		Timeout Seconds `toml:"timeout_seconds"`
	} `toml:"consult"`
	Git struct {
		CommitName  string  `toml:"commit_name"`
		CommitEmail string  `toml:"commit_email"`
		MaxFileMB   float64 `toml:"max_file_mb"`
		// SubjectPrefix is nil unless it is set, since it may be set to nothing.
		SubjectPrefix *string `toml:"subject_prefix"`
	} `toml:"git"`
	// Tasks is nil unless the queue is on.
	Tasks    *Tasks `toml:"tasks"`
	Budget   Budget `toml:"budget"`
	Security struct {
		Protected      List   `toml:"protected"`
		AllowSecrets   List   `toml:"allow_secrets"`
		NotSecrets     List   `toml:"not_secrets"`
		ScreenModel    string `toml:"screen_model"`
		ScreenFailOpen bool   `toml:"screen_fail_open"`
	} `toml:"security"`
	Credentials map[string]Credential `toml:"credentials"`
	Repos       []Repo                `toml:"repos"`
	Alerts      Alerts                `toml:"alerts"`
	Telegram    Telegram              `toml:"telegram"`
	// GitHub is nil unless there is such a table.
	GitHub *GitHub `toml:"github"`
	Linear struct {
		Credential string `toml:"credential"`
		Team       string `toml:"team"`
		APIURL     string `toml:"api_url"`
		Operators  List   `toml:"operators"`
		Tasks      bool   `toml:"tasks"`
	} `toml:"linear"`
	Late struct {
		Credential string            `toml:"credential"`
		APIURL     string            `toml:"api_url"`
		Accounts   map[string]string `toml:"accounts"`
	} `toml:"late"`
	Outbox struct {
		Automatic       List `toml:"automatic"`
		NeedsApproval   List `toml:"needs_approval"`
		MaxPerIteration int  `toml:"max_per_iteration"`
	} `toml:"outbox"`
	Boundaries struct {
		Autonomous       List `toml:"autonomous"`
		RequiresApproval List `toml:"requires_approval"`
	} `toml:"boundaries"`
}

// Credential is a [credentials.NAME] table. Its Type says which keys apply.
type Credential struct {
	Type string `toml:"type"`

	Name    string  `toml:"name"`
	Path    string  `toml:"path"`
	Command Command `toml:"command"`

	AppID          int64  `toml:"app_id"`
	PrivateKeyFile string `toml:"private_key_file"`
	Permissions    List   `toml:"permissions"`
	APIURL         string `toml:"api_url"`

	ClientID               string `toml:"client_id"`
	ClientSecretCredential string `toml:"client_secret_credential"`
	Grant                  string `toml:"grant"`
	Scopes                 List   `toml:"scopes"`
	AuthURL                string `toml:"auth_url"`
	TokenURL               string `toml:"token_url"`
	RedirectURL            string `toml:"redirect_url"`
}

// Repo is a [[repos]] table.
type Repo struct {
	Name          string  `toml:"name"`
	Path          string  `toml:"path"`
	Edit          bool    `toml:"edit"`
	URL           string  `toml:"url"`
	Branch        string  `toml:"branch"`
	Strategy      string  `toml:"strategy"`
	Credential    string  `toml:"credential"`
	Setup         Lines   `toml:"setup"`
	Verify        Lines   `toml:"verify"`
	VerifyTimeout Seconds `toml:"verify_timeout_seconds"`
	Protected     List    `toml:"protected"`
	RefuseMoved   bool    `toml:"refuse_moved"`
	APIURL        string  `toml:"api_url"`
}

// Alerts is the [alerts] table. URLs are secrets, so they are credentials.
type Alerts struct {
	AfterFailures  int     `toml:"after_failures"`
	Command        Command `toml:"command"`
	PingCredential string  `toml:"ping_credential"`
	Email          struct {
		Host       string `toml:"host"`
		Port       int    `toml:"port"`
		From       string `toml:"from"`
		To         List   `toml:"to"`
		Username   string `toml:"username"`
		Credential string `toml:"credential"`
		TLS        string `toml:"tls"`
	} `toml:"email"`
	Webhook struct {
		Credential string `toml:"credential"`
		Format     string `toml:"format"`
	} `toml:"webhook"`
}

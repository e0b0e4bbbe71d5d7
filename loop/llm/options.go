package llm

import "time"

// DefaultIdleTimeout is how long a program may stay silent.
const DefaultIdleTimeout = 15 * time.Minute

// Options configure a [CLI]. The zero value is a safe default.
type Options struct {
	// Model is passed to the program. For Claude the default is "sonnet".
	Model string
	// Program replaces the name under which the program is looked up.
	Program string
	// Args are further arguments for the program, such as "-c", "model_reasoning_effort=high".
	// They are seen in the list of processes, so they are no place for a secret.
	Args []string
	// AllowedTools holds Claude permission rules, such as "Read" or
	// "Bash(git diff *)". A tool that no rule names is not offered. If nil,
	// the model may read and edit in its folders, and has no shell. Codex and
	// Gemini can only be told whether they may write, and warn of that.
	AllowedTools []string
	// PassEnv names variables to pass on beyond login, locale, proxy and
	// toolchain basics, with * as a wildcard. An API key needs to be named.
	PassEnv []string
	// Env holds further variables, as "NAME=value".
	Env []string
	// Wrapper is a sandbox command to start the program in. In its words,
	// "{dir}" stands for the folder to work in, "{git}" for the one with its history, and "{agent}"
	// for the agent folder, which during a task is another.
	Wrapper []string
	// IdleTimeout stops a program that has printed nothing for this long.
	// The default is [DefaultIdleTimeout].
	IdleTimeout time.Duration
	// MCPConfig holds further MCP servers, as JSON in Claude's format:
	// {"mcpServers": {"NAME": {...}}}. The wrapper may also be "servers", or be left
	// out. Every program reads ${NAME} and ${NAME:-default} in it as Claude does.
	MCPConfig []byte
	// Ambient lets Claude load its user and project settings, and the CLAUDE.md
	// of each folder to work in.
	Ambient bool
	// SubscriptionShare, from 0 to 1, is how much of each window of a Claude
	// subscription may be used, by anyone, before the agent waits for its reset.
	// With any share, paid overage makes it wait too. A call that finds this out runs
	// to its end, and sets [boucle.Response.Limit]. Zero means no limit.
	SubscriptionShare float64
}

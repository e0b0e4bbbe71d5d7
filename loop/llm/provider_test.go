package llm_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
)

// showInputs is a stand-in for Claude that writes its variables and arguments to "seen".
const showInputs = `[ "$1" = auth ] && echo '{"authMethod":"claude.ai"}' && exit
{ env; echo "ARGS $*"; } > seen; ` + printResult

// withSettings gives the test a home with those settings of Claude's.
func withSettings(t *testing.T, settings string) {
	t.Setenv("HOME", testenv.Dir(t, ".claude/settings.json", settings))
}

// whatClaudeSees returns the variables and the arguments of a call, and what doctor says of it.
func whatClaudeSees(t *testing.T, opts llm.Options) (env, args, findings string) {
	t.Helper()
	dir := testenv.Dir(t)
	claude := fakeClaude(t, showInputs, opts)
	_, err := claude.Run(t.Context(), boucle.Request{Prompt: "Hello.", Dir: dir})
	testenv.Must(t, err)
	env, args, _ = strings.Cut(testenv.Read(t, dir, "seen"), "ARGS ")
	return env, args, fmt.Sprint(claude.SelfCheck(t.Context(), boucle.ScopeLogins, &boucle.Iteration{Dir: dir}))
}

func TestClaudeFollowsTheProviderInTheUsersSettings(t *testing.T) {
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-subscription")
	withSettings(t, "\ufeff"+`{"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_REGION": "eu-west-3",`+"\r\n"+
		`"AWS_BEARER_TOKEN_BEDROCK": "made-up-bedrock-key", "GITHUB_TOKEN": "not-for-the-model"},
		"awsAuthRefresh": "aws sso login", "permissions": {"allow": ["Bash"]}}`)

	env, args, findings := whatClaudeSees(t, llm.Options{})
	for _, variable := range []string{"CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=eu-west-3", "made-up-bedrock-key"} {
		testenv.Contains(t, env, variable)
	}
	testenv.Lacks(t, env, "not-for-the-model")
	testenv.Contains(t, args, "--settings", "awsAuthRefresh")
	testenv.Lacks(t, args, "made-up", "aws sso", "permissions")
	testenv.Contains(t, findings, "billed to your account at Amazon Bedrock", "in Claude's settings")
}

func TestClaudeFollowsTheProviderInTheEnvironment(t *testing.T) {
	t.Setenv("AWS_PROFILE", "work")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "made-up-account-key")
	env, _, findings := whatClaudeSees(t, llm.Options{})
	testenv.Lacks(t, env, "AWS_")
	testenv.Contains(t, findings, "billed to the Claude subscription")

	t.Setenv("CLAUDE_CODE_USE_BEDROCK", "true")
	env, _, findings = whatClaudeSees(t, llm.Options{})
	testenv.Contains(t, env, "AWS_PROFILE=work")
	testenv.Lacks(t, env, "made-up-account-key")
	testenv.Contains(t, findings, "Amazon Bedrock", "warning", "AWS_SECRET_ACCESS_KEY is withheld")
}

func TestAGatewayGetsItsOwnToken(t *testing.T) {
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "made-up-gateway-token")
	env, _, _ := whatClaudeSees(t, llm.Options{})
	testenv.Lacks(t, env, "made-up-gateway-token")

	t.Setenv("ANTHROPIC_BASE_URL", "https://user:made-up-password@llm.example.com/v1")
	env, _, findings := whatClaudeSees(t, llm.Options{})
	testenv.Contains(t, env, "made-up-gateway-token")
	testenv.Contains(t, findings, "ANTHROPIC_AUTH_TOKEN", "through the gateway at llm.example.com")
	testenv.Lacks(t, findings, "made-up")
}

func TestClaudeIsNotCalledWhenThePromptMightGoAstray(t *testing.T) {
	const vertex = `{"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}`
	run := func(opts llm.Options, files ...string) error {
		dir := testenv.Dir(t, files...)
		_, err := fakeClaude(t, showInputs, opts).Run(t.Context(), boucle.Request{Prompt: "Hello.", Dir: dir})
		testenv.Equal(t, "called", testenv.Exists(t, dir, "seen"), err == nil)
		return err
	}
	testenv.Fails(t, run(llm.Options{}, ".claude/settings.local.json", vertex), "CLAUDE_CODE_USE_VERTEX", "move that")
	testenv.Must(t, run(llm.Options{Ambient: true}, ".claude/settings.local.json", vertex))

	// A consultation has no folder, and must not go to another provider than the agent's own calls.
	it := &boucle.Iteration{Dir: testenv.Dir(t, ".claude/settings.json", vertex)}
	claude := fakeClaude(t, showInputs, llm.Options{Ambient: true})
	_, consultErr := claude.Run(boucle.NewContext(t.Context(), it), boucle.Request{Prompt: "Hello."})
	testenv.Fails(t, consultErr, "CLAUDE_CODE_USE_VERTEX")

	withSettings(t, vertex+",")
	err := run(llm.Options{})
	testenv.Fails(t, err, os.Getenv("HOME"), "is not valid JSON")
	testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), true)

	withSettings(t, `{"theme": "dark",}`)
	testenv.Must(t, run(llm.Options{}))
}

func TestACheckRunsTheKeyHelperAsACallWould(t *testing.T) {
	t.Setenv("VAULT_KEY", "made-up-key")
	withSettings(t, `{"apiKeyHelper": "printenv VAULT_KEY"}`)
	testenv.Fails(t, fakeClaude(t, showInputs, llm.Options{}).Check(t.Context(), t.TempDir()), "gives no key")
	passed := llm.Options{PassEnv: []string{"VAULT_KEY"}}
	testenv.Must(t, fakeClaude(t, showInputs, passed).Check(t.Context(), t.TempDir()))
}

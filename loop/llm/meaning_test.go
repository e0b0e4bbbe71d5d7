package llm

import (
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestFailuresAreToldApartByMeaning(t *testing.T) {
	messagesByClass := map[string][]string{
		"quota billing": {
			"API Error: Usage credits required for 1M context",
			"Usage credits required for 1M context window",
			"402 Monthly spend limit reached. Please retry after 2027-02-01",
			"You've hit your monthly spend limit",
			"You’ve hit your channel’s monthly spend limit.",
			"You've hit your org's monthly usage limit",
			"API Error: 400 You have reached your specified workspace API usage limits.",
			"You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.",
			"Your credit balance is now too low to access the API",
			"You're out of usage credits. /model to switch models.",
			"You're out of extra usage",
			"Your workspace is out of credits. Ask your workspace owner to refill in order to continue.",
			"You hit your spend cap set by the owner of your workspace.",
			"Your usage allocation has been disabled by your admin",
			"Your project has exceeded its monthly spending cap.",
			"Your prepayment credits are depleted.",
			"unexpected status 402 Payment Required",
			"Budget has been exceeded! Current cost: 10.2, Max budget: 10",
			"Insufficient Balance",
			"Your seat type doesn't include usage. Contact your administrator.",
			"To use Codex with your ChatGPT plan, upgrade to Plus: https://example.com/pricing.",
			"You exceeded your current quota, please check your plan and billing details.",
			`{"error":{"code":"insufficient_quota"}}`,
		},
		"auth": {
			"Your access token could not be refreshed because your refresh token was already used.",
			"OAuth token revoked",
			"Your organization has turned off Claude subscription access for Claude Code",
			"API Error: Token is expired. To refresh this SSO session run aws sso login.",
			"[API Error: Your API key was reported as leaked. Please use another API key.]",
			"refresh_token_reused",
			"This organization has been disabled.",
			"Your organization has disabled Claude subscription access for Claude Code",
			"Your account does not have access to Claude Code.",
			"Your organization no longer has access to this model",
			"Access to this workspace has been revoked",
			"Your account is on hold and can't use Claude Code",
			"API key expired. Please renew the API key.",
			"API Error: Could not load AWS credentials",
			"The security token included in the request is expired",
			"unexpected status 403 Forbidden",
		},
		"quota usage-limit": {
			"You've hit your usage limit. Visit https://example.com/billing " +
				"to purchase more credits or try again at 8:00 PM.",
			"You're out of extra usage · resets Jan 4, 8pm (Europe/Budapest)",
			"You have now reached your current weekly Opus limit",
			"You're out of Codex messages",
			"You've hit your usage limit. Retry in 4 hours.",
			"You have exhausted your daily quota on this model.",
		},
		"quota throttled": {
			"This request would exceed the rate limit for your workspace of 50,000 input tokens per minute.",
			"You exceeded your current quota, please check your plan and billing details. Please retry in 23.4s.",
			"Server is temporarily limiting requests (not your usage limit)",
			"This request would exceed your workspace's rate limit. Please try again later.",
			"Your organization has exceeded your per-minute rate limit",
			"429 Too Many Requests. See https://example.com/account/billing for limits.",
		},
		"overloaded": {"Selected model is at capacity. Please try a different model."},
		"other": {
			"File \"/workspace/run.py\", line 3\nRecursionError: recursion limit reached",
			"SyntaxError: invalid token",
			"test failed: credit_test.go:12: want 3",
			"No such file: billing.csv",
			"Reached maximum number of turns (50)",
			"panic: runtime error: slice bounds out of range [:9] with capacity 8",
			"error: this workspace has no Cargo.toml",
			"max_tokens: 200000 exceeds the output cap for this model",
			"Something novel broke",
		},
	}
	for want, messages := range messagesByClass {
		for _, message := range messages {
			err := explainAtNoon(Claude(Options{}), failure{message: message})
			testenv.Equal(t, message, classOf(boucle.Response{}, err), want)
		}
	}
}

func TestStructureDecidesWhereWordsAreNew(t *testing.T) {
	const words = "Ein ganz neuer Fehler"
	for want, failures := range map[string][]failure{
		"quota billing":     {{httpStatus: 402}, {httpStatus: 400, codes: []string{"billing_error"}}},
		"auth":              {{httpStatus: 403}, {codes: []string{"authentication_failed"}}},
		"quota usage-limit": {{httpStatus: 429, codes: []string{"usage_limit_reached"}}},
	} {
		for _, f := range failures {
			f.message = words
			testenv.Equal(t, "class", classOf(boucle.Response{}, explainAtNoon(Claude(Options{}), f)), want)
		}
	}
}

func TestStructureOutranksLooseWords(t *testing.T) {
	for want, f := range map[string]failure{
		"quota billing": {httpStatus: 402, message: "This exceeds the maximum for your plan"},
		"auth":          {httpStatus: 401, message: "OAuth token revoked. Your plan limits no longer apply"},
	} {
		testenv.Equal(t, f.message, classOf(boucle.Response{}, explainAtNoon(Claude(Options{}), f)), want)
	}
}

func TestACommandThatWorkedAndFailedIsCounted(t *testing.T) {
	for _, script := range []string{
		"echo 'tests failed: connection refused'; false",
		"echo 'Added the budget limit check.'; echo 'KeyError: 3' >&2; false",
	} {
		resp, err := Command([]string{"sh", "-c", script}, Options{}).Run(t.Context(), boucle.Request{Prompt: "Go."})
		testenv.Equal(t, script, classOf(resp, err), "other")
		testenv.Equal(t, "tokens are counted", resp.Usage.InputTokens > 0, true)
	}
}

func TestWhatAVariableMayPutIntoAnAddress(t *testing.T) {
	const written = `{"url": "${BASE}/a-long-public-name"}`
	for address, want := range map[string]bool{
		"https://a-long-host-name.example/api/a-long-public-name": false,
		"https://example.com/s/Zk3vQ81LmXw0Tr/a-long-public-name": true,
		"https://user:word@example.com/a-long-public-name":        true,
	} {
		testenv.Equal(t, address, fillsInASecret(written, address), want)
	}
}

func TestOnlyABareNoticeIsNoAnswer(t *testing.T) {
	for _, notice := range []string{
		"You've hit your limit · resets 4:50am (Europe/Rome)",
		"Claude AI usage limit reached|1798221600",
		"Claude usage limit reached. Your limit will reset at 3pm (America/Bogota).",
		"5-hour limit reached ∙ resets 3pm",
		"⚠ Weekly limit reached · resets 10am (Asia/Seoul)\n/upgrade to increase your usage limit.",
		"You’ve hit your usage limit. Upgrade to Pro (https://example.com/pro) or try again at 8:00 PM.",
		"ERROR: You have exhausted your daily quota on this model.",
		"API Error: 429 Rate limit exceeded",
		"Error: Too many requests",
		"You have run out of credits. Top up to continue.",
		`{"type":"error","error":{"type":"rate_limit_error","message":"Rate limit exceeded"}}`,
		`Error code: 429 - {"error":{"code":"insufficient_quota"}}`,
		"litellm.RateLimitError: AnthropicException - rate_limit_error",
		"Credit balance is too low",
		"Your credit balance is now too low to access the API. Please go to Plans & Billing to purchase credits.",
		"Your project has exceeded its monthly spending cap.",
		"API Error: Request rejected (429)",
		"API Error: Server is temporarily limiting requests (not your usage limit)",
		"Your access token could not be refreshed because your refresh token was already used.",
		"Your workspace is out of credits. Add credits to continue.",
		"Quota exceeded. Check your plan and billing details.",
		"Not logged in · Please run /login",
	} {
		testenv.Equal(t, notice, isOnlyANotice(notice), true)
	}
	for _, answer := range []string{
		"Added a rate limit to the login page.",
		"Fixed rate limit exceeded.",
		"Rate limit handling is done.",
		`I made the banner say "You've hit your limit".`,
		"Usage limit reached is now shown in red.",
		"Rate limit exceeded. I waited, and then finished the import.",
		"The API key expired, so I wrote the question in actions/.",
		"Rate limit reached on GitHub, so I worked on the docs instead.",
		"You've hit your goal of ten pages.",
		"Your project now builds.",
		"Your project now has a rate limit on the login page.",
		"Your project has a spending limit page now.",
		"Done.",
	} {
		testenv.Equal(t, answer, isOnlyANotice(answer), false)
	}
}

package proc

import (
	"os"
	"path"
	"slices"
	"strings"
)

// basicVariables are what programs need to run: login, locale, proxy and toolchains.
var basicVariables = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TMPDIR TERM TZ LANG LANGUAGE LC_* XDG_* __CF_USER_TEXT_ENCODING
	HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY http_proxy https_proxy no_proxy all_proxy
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
	GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GOTOOLCHAIN GOENV
	CARGO_HOME RUSTUP_HOME JAVA_HOME NVM_DIR VOLTA_HOME PYENV_ROOT VIRTUAL_ENV DEVELOPER_DIR SDKROOT`)

// ServeTokenVariable holds the token of the command "serve", with which its holder is taken for a person.
// So no child gets it, whatever pattern fits its name.
const ServeTokenVariable = "BOUCLE_SERVE_TOKEN"

// WithoutServeToken returns a copy of env that lacks [ServeTokenVariable].
func WithoutServeToken(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		return strings.HasPrefix(variable, ServeTokenVariable+"=")
	})
}

// Env returns the part of this process's environment that holds no secrets,
// plus the variables named in pass, in which * is a wildcard.
func Env(pass ...string) []string { return Named(slices.Concat(basicVariables, pass)...) }

// Named returns only those of this process's variables whose names match a pattern.
func Named(patterns ...string) []string {
	// The result is never nil, which in a Cmd would stand for the whole environment.
	return slices.DeleteFunc(WithoutServeToken(os.Environ()), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !MatchesAny(patterns, name)
	})
}

// MatchesAny reports whether a variable's name matches a pattern, in which * is a wildcard.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return pattern == name
		}
		matches, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matches
	})
}

// Package claudeenv knows the environment variables with which a person chooses
// who serves Claude Code, and so who sees the prompt and who is billed.
package claudeenv

import (
	"slices"
	"strings"
)

// gatewayVar holds the address of a gateway, in place of Anthropic's own.
const gatewayVar = "ANTHROPIC_BASE_URL"

// A Provider serves Claude in place of Anthropic's own API. In the names of its
// variables, * is a wildcard.
type Provider struct {
	// Name is for a person.
	Name string
	// Switch is the variable that chooses it.
	Switch string
	// Settings hold no secret.
	Settings []string
	// Keys are secrets that are good only for calling models.
	Keys []string
	// AccountKeys are secrets that open a whole cloud account.
	AccountKeys []string
}

// What every provider may need.
var (
	commonSettings = strings.Fields(`
		ANTHROPIC_BASE_URL ANTHROPIC_DEFAULT_*_MODEL ANTHROPIC_SMALL_FAST_MODEL* CLAUDE_CODE_SKIP_*_AUTH
		CLAUDE_CODE_API_KEY_HELPER_TTL_MS CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY`)
	commonKeys = strings.Fields(`ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS CLAUDE_CODE_CLIENT_KEY_PASSPHRASE`)
)

func onAWS(name, switchVar string) Provider {
	return Provider{
		Name:   name,
		Switch: switchVar,
		Settings: strings.Fields(`
			ANTHROPIC_BEDROCK_* ANTHROPIC_AWS_BASE_URL ANTHROPIC_AWS_WORKSPACE_ID AWS_REGION AWS_DEFAULT_REGION
			AWS_PROFILE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_CA_BUNDLE AWS_ENDPOINT_URL* AWS_ROLE_ARN
			AWS_USE_FIPS_ENDPOINT AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_CREDENTIALS_* AWS_EC2_METADATA_DISABLED`),
		Keys:        []string{"AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY"},
		AccountKeys: []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"},
	}
}

func onGoogleCloud(name, switchVar string) Provider {
	return Provider{
		Name:   name,
		Switch: switchVar,
		Settings: strings.Fields(`
			ANTHROPIC_VERTEX_* ANTHROPIC_GOOGLE_CLOUD_* CLOUD_ML_REGION VERTEX_REGION_* GOOGLE_CLOUD_PROJECT
			GCLOUD_PROJECT GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG`),
		AccountKeys: []string{"CLOUDSDK_AUTH_ACCESS_TOKEN"},
	}
}

// providers ends with the gateway, since a cloud's switch overrides its address.
var providers = []Provider{
	onAWS("Amazon Bedrock", "CLAUDE_CODE_USE_BEDROCK"),
	onAWS("Amazon Bedrock", "CLAUDE_CODE_USE_MANTLE"),
	onAWS("Claude Platform on AWS", "CLAUDE_CODE_USE_ANTHROPIC_AWS"),
	onGoogleCloud("Google Vertex AI", "CLAUDE_CODE_USE_VERTEX"),
	onGoogleCloud("Claude on Google Cloud", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD"),
	{
		Name:   "Microsoft Foundry",
		Switch: "CLAUDE_CODE_USE_FOUNDRY",
		Settings: strings.Fields(`ANTHROPIC_FOUNDRY_BASE_URL ANTHROPIC_FOUNDRY_RESOURCE
			AZURE_CLIENT_ID AZURE_TENANT_ID`),
		Keys:        []string{"ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"},
		AccountKeys: []string{"AZURE_CLIENT_SECRET"},
	},
	{Name: "a gateway", Switch: gatewayVar},
}

// Switches returns the variables that choose a provider.
func Switches() []string {
	var names []string
	for _, p := range providers {
		names = append(names, p.Switch)
	}
	return names
}

// Chosen returns the provider that an environment chooses. It returns the zero
// value, which has no variables, for Anthropic's own API.
func Chosen(getenv func(string) string) Provider {
	for _, p := range providers {
		if IsOn(p.Switch, getenv(p.Switch)) {
			p.Settings = slices.Concat(Switches(), commonSettings, p.Settings)
			p.Keys = slices.Concat(commonKeys, p.Keys)
			return p
		}
	}
	return Provider{}
}

// IsOn reports whether a switch with that value chooses its provider.
func IsOn(switchVar, value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	if switchVar == gatewayVar {
		return value != "" && strings.TrimSuffix(value, "/") != "https://api.anthropic.com"
	}
	return slices.Contains([]string{"1", "true", "yes", "on"}, value)
}

// IsGateway reports whether p passes calls on, with whichever login it is given.
func (p Provider) IsGateway() bool { return p.Switch == gatewayVar }

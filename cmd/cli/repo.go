package cli

import "github.com/spf13/cobra"

func (v *invocation) repoCommand() *cobra.Command {
	return newParent("repo", "Get the agent going again in a repository",
		v.rejoinCommand(), v.scrubCommand(), v.useBranchCommand())
}

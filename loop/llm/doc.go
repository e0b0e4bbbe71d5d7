// Package llm runs models through their command-line programs.
//
// [Claude], [Codex], [Gemini] and [Command] return a [*CLI], which starts its
// program with a small, allow-listed environment, writes the prompt to its
// standard input, and leaves no process behind. For the length of the call it
// serves the request's tools over MCP on a loopback port, behind a one-time
// token, so that the credentials behind a tool never enter the model's process.
//
// For a model behind an API, see [github.com/boucle-go/boucle/loop/llm/chat].
// [Fallback] and [Panel] build on any [boucle.LLMRunner].
package llm

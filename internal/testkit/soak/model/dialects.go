package main

// A dialect is what one CLI prints. In answer, %s stands for the text. In
// limit, {reset} stands for a second from now.
type dialect struct {
	dirFlag, answer, limit string
}

var dialects = map[string]dialect{
	"claude": {
		dirFlag: "--add-dir",
		answer:  `{"type":"result","result":"%s","total_cost_usd":0.01}`,
		limit: `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":{reset}}}
{"type":"result","is_error":true,"api_error_status":429,"result":"You've hit your 5-hour limit"}`,
	},
	"codex": {
		dirFlag: "--add-dir",
		answer: `{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}
{"type":"turn.completed","usage":{"input_tokens":1200,"output_tokens":40}}`,
		limit: `{"type":"turn.failed","error":{"message":"You’ve hit your usage limit. Try again in 1 second."}}`,
	},
	"gemini": {
		dirFlag: "--include-directories",
		answer: `{"type":"message","role":"assistant","content":"%s","delta":true}
{"type":"result","status":"success","stats":{"input_tokens":1200,"output_tokens":40}}`,
		limit: `{"type":"result","status":"error","error":{"message":"[API Error: You have exhausted your capacity on this model. Your quota will reset after 1s.]"}}`,
	},
}

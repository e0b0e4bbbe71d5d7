package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A dialect is how one CLI is called, and what it prints.
type dialect struct {
	// dirFlag is the flag that gives it a further folder to edit.
	dirFlag string
	// answer is its output for an answer, in which {text} stands for the words.
	answer string
	// limit is its output at a usage limit, in which {reset} stands for when that lifts.
	limit string
}

var dialects = map[string]dialect{
	"claude": {
		dirFlag: "--add-dir",
		answer:  `{"type":"result","result":"{text}","total_cost_usd":0.01}`,
		limit: `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":{reset}}}` + "\n" +
			`{"type":"result","is_error":true,"api_error_status":429,"result":"You've hit your 5-hour limit"}`,
	},
	"codex": {
		dirFlag: "--add-dir",
		answer: `{"type":"item.completed","item":{"type":"agent_message","text":"{text}"}}` + "\n" +
			`{"type":"turn.completed","usage":{"input_tokens":1200,"output_tokens":40}}`,
		limit: `{"type":"turn.failed","error":{"message":"You’ve hit your usage limit. Try again in 1 second."}}`,
	},
	"gemini": {
		dirFlag: "--include-directories",
		answer: `{"type":"message","role":"assistant","content":"{text}","delta":true}` + "\n" +
			`{"type":"result","status":"success","stats":{"input_tokens":1200,"output_tokens":40}}`,
		limit: `{"type":"result","status":"error","error":{"message":` +
			`"[API Error: You have exhausted your capacity on this model. Your quota will reset after 1s.]"}}`,
	},
}

func (d dialect) printAnswer(text string) {
	fmt.Println(strings.ReplaceAll(d.answer, "{text}", text))
}

// printLimit reports a usage limit that lifts in a second.
func (d dialect) printLimit() {
	reset := time.Now().Add(time.Second).Unix()
	fmt.Println(strings.ReplaceAll(d.limit, "{reset}", strconv.FormatInt(reset, 10)))
}

package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// The Bot API's limits.
const (
	maxTelegramText   = 4096 // in UTF-16 code units, which is the stricter reading of "characters"
	maxButtonData     = 64   // in bytes
	maxUpdatesInAPage = 100
	// pressAnswerTime is how long a press can be answered.
	pressAnswerTime = 15 * time.Second
)

const rivalPoller = "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"

// polls knows which getUpdates may wait for an update. Telegram lets only the newest do that.
type polls struct {
	newest *http.Request
	// ended has the requests that a newer one has cut short, until they get their answer.
	ended []*http.Request
}

// telegramParams has the parameters of a call, in the form in which a form would have them.
type telegramParams map[string]string

func (p telegramParams) number(name string) int64 {
	n, _ := strconv.ParseInt(p[name], 10, 64) // the API takes a bad number for zero too
	return n
}

// readTelegramParams reads a JSON body, a form or a query, as the API takes any of them.
func readTelegramParams(r *http.Request, body []byte) telegramParams {
	params := telegramParams{}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(body, &fields) // a bad body leaves the parameters missing
		for name, raw := range fields {
			var s string
			if json.Unmarshal(raw, &s) != nil {
				s = string(raw)
			}
			params[name] = s
		}
		return params
	}
	_ = r.ParseMultipartForm(1 << 20) // it parses any other form too, and a bad one leaves them missing
	for name := range r.Form {
		params[name] = r.Form.Get(name)
	}
	return params
}

func refuseTelegram(w http.ResponseWriter, code int, description string, parameters object) {
	reply := object{"ok": false, "error_code": code, "description": description}
	if parameters != nil {
		reply["parameters"] = parameters
	}
	answer(w, code, reply)
}

func refuseFlood(w http.ResponseWriter, _ *http.Request, _ []byte) {
	refuseTelegram(w, http.StatusTooManyRequests, "Too Many Requests: retry after 1", object{"retry_after": 1})
}

func answerTelegram(w http.ResponseWriter, result any) {
	answer(w, http.StatusOK, object{"ok": true, "result": result})
}

func (tg *Telegram) serveMethod(w http.ResponseWriter, r *http.Request, body []byte) {
	token, method, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/bot"), "/")
	params := readTelegramParams(r, body)
	switch {
	case !strings.Contains(token, ":"):
		refuseTelegram(w, http.StatusNotFound, "Not Found", nil)
	case token != TelegramToken:
		refuseTelegram(w, http.StatusUnauthorized, "Unauthorized", nil)
	case method == "getMe":
		answerTelegram(w, telegramBot())
	case method == "getUpdates":
		tg.getUpdates(w, r, params)
	case method == "sendMessage":
		tg.sendMessage(w, params)
	case method == "answerCallbackQuery":
		tg.answerPress(w, params["callback_query_id"])
	default:
		refuseTelegram(w, http.StatusNotFound, "Not Found", nil)
	}
}

// waitForUpdate keeps a getUpdates with a timeout waiting until there is something to answer.
func (tg *Telegram) waitForUpdate(r *http.Request, body []byte) {
	if r.URL.Path != "/bot"+TelegramToken+"/getUpdates" {
		return
	}
	params := readTelegramParams(r, body)
	tg.Do(func() { tg.polls.newest = r })
	defer tg.Do(func() {
		if tg.polls.newest == r {
			tg.polls.newest = nil
		}
	})
	end := time.Now().Add(time.Duration(params.number("timeout")) * time.Second)
	isNew := func(u telegramUpdate) bool { return u.id >= params.number("offset") }
	for isOver := false; !isOver && time.Now().Before(end) && r.Context().Err() == nil; {
		time.Sleep(10 * time.Millisecond)
		tg.Do(func() {
			wasEnded := tg.polls.newest != r
			if wasEnded {
				tg.polls.ended = append(tg.polls.ended, r)
			}
			isOver = wasEnded || tg.stopped || tg.Webhook || tg.Rival || slices.ContainsFunc(tg.updates, isNew)
		})
	}
}

func (tg *Telegram) getUpdates(w http.ResponseWriter, r *http.Request, params telegramParams) {
	if tg.Webhook {
		const active = "Conflict: can't use getUpdates method while webhook is active; " +
			"use deleteWebhook to delete the webhook first"
		refuseTelegram(w, http.StatusConflict, active, nil)
		return
	}
	if tg.Rival || slices.Contains(tg.polls.ended, r) {
		tg.polls.ended = slices.DeleteFunc(tg.polls.ended, func(other *http.Request) bool { return other == r })
		refuseTelegram(w, http.StatusConflict, rivalPoller, nil)
		return
	}

	// An offset confirms every update before it, whether or not the bot has seen that.
	tg.updates = slices.DeleteFunc(tg.updates, func(u telegramUpdate) bool {
		return u.id < params.number("offset") || !tg.time().Before(u.expires)
	})
	page := []object{}
	for _, u := range tg.updates {
		isWanted := params["allowed_updates"] == "" || strings.Contains(params["allowed_updates"], `"`+u.kind+`"`)
		if isWanted && len(page) < maxUpdatesInAPage {
			page = append(page, object{"update_id": u.id, u.kind: u.content})
		}
	}
	answerTelegram(w, page)
}

func (tg *Telegram) sendMessage(w http.ResponseWriter, params telegramParams) {
	if params["parse_mode"] != "" || params["entities"] != "" {
		tg.t.Errorf("a message was sent with markup: %v", params)
	}
	if !strings.Contains(params["link_preview_options"], `"is_disabled":true`) {
		tg.t.Errorf("Telegram would fetch the addresses in a message: %v", params)
	}
	m := TelegramMessage{ChatID: params.number("chat_id"), Text: strings.TrimSpace(params["text"])}
	var err error
	m.Buttons, err = readButtons(params["reply_markup"])

	const badRequest = "Bad Request: "
	switch {
	case m.ChatID == TelegramGroup && tg.MigratedTo != 0:
		refuseTelegram(w, http.StatusBadRequest, badRequest+"group chat was upgraded to a supergroup chat",
			object{"migrate_to_chat_id": tg.MigratedTo})
	case m.ChatID != TelegramOperator && m.ChatID != TelegramGroup:
		refuseTelegram(w, http.StatusBadRequest, badRequest+"chat not found", nil)
	case tg.Blocked:
		refuseTelegram(w, http.StatusForbidden, "Forbidden: bot was blocked by the user", nil)
	case !utf8.ValidString(m.Text):
		refuseTelegram(w, http.StatusBadRequest, badRequest+"text must be encoded in UTF-8", nil)
	case m.Text == "":
		refuseTelegram(w, http.StatusBadRequest, badRequest+"message text is empty", nil)
	case len(utf16.Encode([]rune(m.Text))) > maxTelegramText:
		refuseTelegram(w, http.StatusBadRequest, badRequest+"message is too long", nil)
	case err != nil:
		refuseTelegram(w, http.StatusBadRequest, badRequest+err.Error(), nil)
	default:
		tg.messages++
		m.ID = tg.messages
		tg.sent = append(tg.sent, m)
		answerTelegram(w, m.asObject())
	}
}

func readButtons(markup string) (map[string]string, error) {
	if markup == "" {
		return nil, nil
	}
	var keyboard struct {
		Rows [][]struct {
			Text string `json:"text"`
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	if err := json.Unmarshal([]byte(markup), &keyboard); err != nil || keyboard.Rows == nil {
		return nil, fmt.Errorf("can't parse reply keyboard markup JSON object %s", markup)
	}
	buttons := map[string]string{}
	for _, button := range slices.Concat(keyboard.Rows...) {
		if button.Text == "" || button.Data == "" || len(button.Data) > maxButtonData {
			return nil, fmt.Errorf("BUTTON_DATA_INVALID %+v", button)
		}
		buttons[button.Text] = button.Data
	}
	return buttons, nil
}

func (tg *Telegram) answerPress(w http.ResponseWriter, id string) {
	pressed, found := tg.pressed[id]
	if !found || tg.time().Sub(pressed) > pressAnswerTime {
		const tooOld = "Bad Request: query is too old and response timeout expired or query ID is invalid"
		refuseTelegram(w, http.StatusBadRequest, tooOld, nil)
		return
	}
	delete(tg.pressed, id)
	answerTelegram(w, true)
}

package standin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// What the stand-in for Telegram knows. The token is in two pieces so that this file holds none.
const (
	TelegramToken   = "7000000001:" + "AAstandinstandinstandinstandinstand"
	TelegramBotName = "keeper_bot"
	// TelegramOperator is a user, and so also the id of their private chat with the bot.
	TelegramOperator int64 = 4242
	TelegramStranger int64 = 666
	TelegramGroup    int64 = -100200300
)

// How long Telegram keeps an update that no bot has confirmed. The second figure is from
// its server's source, and is not in its documentation.
const (
	messageLife = 24 * time.Hour
	pressLife   = 150 * time.Second
	// quietWeek is how long without an update it takes for their numbering to start anew.
	quietWeek = 7 * 24 * time.Hour
)

// A Telegram plays the Bot API for one bot. Its methods are what people do in their
// apps. The API itself is in telegram_api.go.
type Telegram struct {
	Server

	// Webhook says that the bot has one, which rules out polling.
	Webhook bool
	// Rival says that another program polls the bot all the time.
	Rival bool
	// Blocked says that the user has blocked the bot.
	Blocked bool
	// MigratedTo is the id that [TelegramGroup] has had since it became a supergroup, or zero.
	MigratedTo int64

	// skew is how much time Pass has added.
	skew     time.Duration
	sent     []TelegramMessage
	taken    int
	messages int

	updates      []telegramUpdate
	lastUpdateID int64
	lastUpdate   time.Time
	// pressed has the time of each press that has not been answered, by its id.
	pressed map[string]time.Time
	polls   polls
}

// A TelegramMessage is one that the bot has sent.
type TelegramMessage struct {
	ID     int
	ChatID int64
	Text   string
	// Buttons has the data of each button, by its label.
	Buttons map[string]string
}

// A telegramUpdate waits for the bot to confirm it.
type telegramUpdate struct {
	id      int64
	kind    string
	content object
	expires time.Time
}

// NewTelegram starts a Telegram for the length of the test.
func NewTelegram(t testing.TB) *Telegram {
	tg := &Telegram{lastUpdateID: 900_000_000, pressed: map[string]time.Time{}}
	tg.linger = tg.waitForUpdate
	tg.start(t, tg.serveMethod, refuseFlood)
	return tg
}

// Config returns the [telegram] table of an agent that obeys the operator, and whose
// credential for the bot is called telegram.
func (tg *Telegram) Config() string {
	return fmt.Sprintf("\n[telegram]\ncredential = 'telegram'\napi_url = '%s'\nchat_id = %d\noperators = [%d]\n",
		tg.URL, TelegramOperator, TelegramOperator)
}

func (tg *Telegram) time() time.Time { return tg.now().Add(tg.skew) }

// Pass lets time go by for Telegram alone.
func (tg *Telegram) Pass(d time.Duration) { tg.Do(func() { tg.skew += d }) }

// Say has the operator write to the bot.
func (tg *Telegram) Say(text string) {
	tg.Write(TelegramOperator, TelegramOperator, object{"text": text})
}

// Reply has the operator reply to one of the bot's messages.
func (tg *Telegram) Reply(to TelegramMessage, text string) {
	tg.Write(TelegramOperator, to.ChatID, object{"text": text, "reply_to_message": to.asObject()})
}

// Write has a user send a message with those fields of the API's Message.
func (tg *Telegram) Write(from, chat int64, fields map[string]any) {
	tg.addMessage("message", from, chat, fields)
}

// Edit has the operator change an earlier message.
func (tg *Telegram) Edit(text string) {
	tg.addMessage("edited_message", TelegramOperator, TelegramOperator, object{"text": text})
}

func (tg *Telegram) addMessage(kind string, from, chat int64, fields object) {
	tg.Do(func() {
		tg.messages++
		fields["message_id"] = tg.messages
		fields["date"] = tg.time().Unix()
		fields["from"] = telegramUser(from)
		fields["chat"] = telegramChat(chat)
		tg.addUpdate(kind, fields, messageLife)
	})
}

// Press has a user press the button with that label.
func (tg *Telegram) Press(from int64, m TelegramMessage, label string) {
	tg.t.Helper()
	data, found := m.Buttons[label]
	if !found {
		tg.t.Fatalf("there is no button %q under %+v", label, m)
	}
	tg.Do(func() {
		id := fmt.Sprint("press", tg.lastUpdateID)
		tg.pressed[id] = tg.time()
		press := object{
			"id":            id,
			"from":          telegramUser(from),
			"message":       m.asObject(),
			"chat_instance": "1",
			"data":          data,
		}
		tg.addUpdate("callback_query", press, pressLife)
	})
}

func (tg *Telegram) addUpdate(kind string, content object, life time.Duration) {
	tg.lastUpdateID++
	if !tg.lastUpdate.IsZero() && tg.time().Sub(tg.lastUpdate) >= quietWeek {
		tg.lastUpdateID /= 2 // Telegram picks at random, and a lower number is the harder case
	}
	tg.lastUpdate = tg.time()
	update := telegramUpdate{id: tg.lastUpdateID, kind: kind, content: content, expires: tg.time().Add(life)}
	tg.updates = append(tg.updates, update)
}

// Take returns what the bot has sent since the last call.
func (tg *Telegram) Take() []TelegramMessage {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	messages := slices.Clone(tg.sent[tg.taken:])
	tg.taken = len(tg.sent)
	return messages
}

// Find returns the latest message of the bot's that holds part, and whether there is one.
func (tg *Telegram) Find(part string) (TelegramMessage, bool) {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	for _, m := range slices.Backward(tg.sent) {
		if strings.Contains(m.Text, part) {
			return m, true
		}
	}
	return TelegramMessage{}, false
}

// Unconfirmed returns how many updates still wait for the bot.
func (tg *Telegram) Unconfirmed() int {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	return len(tg.updates)
}

// IsPolled reports whether a request is waiting for an update.
func (tg *Telegram) IsPolled() bool {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	return tg.polls.newest != nil
}

// Spinning returns how many presses the bot has not answered.
func (tg *Telegram) Spinning() int {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	return len(tg.pressed)
}

func (m TelegramMessage) asObject() object {
	return object{"message_id": m.ID, "date": 1, "from": telegramBot(), "chat": telegramChat(m.ChatID), "text": m.Text}
}

func telegramBot() object {
	return object{"id": 7000000001, "is_bot": true, "first_name": "Keeper", "username": TelegramBotName}
}

func telegramUser(id int64) object {
	return object{"id": id, "is_bot": false, "first_name": fmt.Sprint("User ", id)}
}

func telegramChat(id int64) object {
	if id < 0 {
		return object{"id": id, "type": "supergroup", "title": "Keepers"}
	}
	return object{"id": id, "type": "private"}
}

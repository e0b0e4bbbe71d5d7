package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/refusal"
	"github.com/boucle-go/boucle/internal/text"
)

// maxRefusalBytes bounds what an error quotes of the provider's message.
const maxRefusalBytes = 1000

// A Refusal is a provider's error as it came. The [Runner] works out what it means.
type Refusal struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Status is the HTTP status. For an error in the middle of a stream it is 200, or zero.
	Status int
	// Header is that of the response, and may be nil.
	Header http.Header
	// Body is the provider's explanation, in JSON or as plain text.
	Body string
}

// Error returns the status and the provider's message.
func (r *Refusal) Error() string {
	signs := r.signs()
	message := cmp.Or(text.Line(signs.Message, maxRefusalBytes), http.StatusText(signs.Status))
	if signs.Status == 0 {
		return "the reply broke off: " + message
	}
	return fmt.Sprintf("status %d: %s", signs.Status, message)
}

// An errorBody has the fields in which providers explain an error, at the top or under "error".
type errorBody struct {
	Error   json.RawMessage `json:"error"`
	Message string          `json:"message"`
	Type    string          `json:"type"`
	// Code is a name, or an HTTP status.
	Code     json.RawMessage `json:"code"`
	Status   string          `json:"status"`
	Metadata struct {
		// Raw is what the provider behind a router has said.
		Raw     string `json:"raw"`
		Headers struct {
			// Reset is when OpenRouter's limit ends, in milliseconds since 1970.
			Reset json.Number `json:"X-RateLimit-Reset"`
		} `json:"headers"`
	} `json:"metadata"`
}

func (r *Refusal) parse() errorBody {
	// Gemini puts its error in a list. A field of another type is only left empty.
	var body errorBody
	_ = json.Unmarshal(bytes.Trim([]byte(r.Body), "[] \r\n"), &body)
	if inner := bytes.Clone(body.Error); json.Unmarshal(inner, &body.Message) != nil {
		_ = json.Unmarshal(inner, &body)
	}
	return body
}

func (r *Refusal) signs() refusal.Signs {
	body := r.parse()
	code := strings.Trim(string(body.Code), `"`)
	signs := refusal.Signs{
		Message: cmp.Or(strings.TrimSpace(body.Message+" "+body.Metadata.Raw), r.Body),
		Status:  r.Status,
		Codes:   []string{code, body.Type, body.Status},
		HasEnd:  r.retryAfter() > 0,
	}
	if r.Status < http.StatusMultipleChoices {
		signs.Status = 0
		if status, err := strconv.Atoi(code); err == nil && http.StatusText(status) != "" {
			signs.Status = status
		}
	}
	return signs
}

// retryAfter returns how long the provider asks to be left alone, or zero.
func (r *Refusal) retryAfter() time.Duration {
	value := r.Header.Get("Retry-After")
	if delay, err := time.ParseDuration(value + "s"); err == nil {
		return max(delay, 0)
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	body := r.parse()
	if reset, err := body.Metadata.Headers.Reset.Int64(); err == nil {
		return max(time.Until(time.UnixMilli(reset)), 0)
	}
	delayInWords := regexp.MustCompile(`(?:retry|try again) in (\d[\d.hms]*s)`)
	if said := delayInWords.FindStringSubmatch(body.Message); said != nil {
		delay, _ := time.ParseDuration(said[1]) // what is no duration gives zero
		return delay
	}
	return 0
}

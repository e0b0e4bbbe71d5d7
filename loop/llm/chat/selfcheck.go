package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/refusal"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	checkTimeout = 20 * time.Second
	// maxListedBytes bounds the names of a server's models in a message.
	maxListedBytes = 400
)

// A listedModel is one that a server has.
type listedModel struct {
	ID      string `json:"id"`
	OwnedBy string `json:"owned_by"`
}

// SelfCheck implements [boucle.Checker]. It asks the server for its models, and says if e.ID
// is not among them. A server may list its models to anyone, so a wrong key can go unseen.
func (e *Endpoint) SelfCheck(ctx context.Context, scope boucle.Scope, _ *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeLogins {
		return nil
	}
	area := "model " + e.ID
	wording := setting.Wording(ctx)
	models, err := e.listModels(ctx)
	refused, isRefused := errors.AsType[*Refusal](err)
	switch {
	case isRefused && refused.signs().Cause() == refusal.LoginRefused:
		err = fmt.Errorf("%w: %w; check %s", boucle.ErrAuth, refused, wording.Setting(setting.ChatCredential))
	case isRefused:
		const format = "its server does not list its models (%v), so %q was not checked: check %s"
		warning := fmt.Sprintf(format, refused, e.ID, wording.Setting(setting.ChatURL))
		return []boucle.Finding{boucle.Warning(area, warning)}
	case errors.Is(err, boucle.ErrUnavailable):
		err = fmt.Errorf("%w; start its server, or check %s", err, wording.Setting(setting.ChatURL))
	case err == nil && !slices.ContainsFunc(models, e.isServedBy):
		err = fmt.Errorf("its server has no model %q, but %s: install it there, or set %s to one that it has",
			e.ID, describe(models), wording.Setting(setting.ChatID))
	}
	return []boucle.Finding{boucle.Checked(area, err, fmt.Sprintf("its server answers, and has %q", e.ID))}
}

func (e *Endpoint) listModels(ctx context.Context) ([]listedModel, error) {
	ctx, cancel := proc.WithTimeout(ctx, checkTimeout)
	defer cancel()
	resp, err := e.send(ctx, http.MethodGet, "models", nil)
	if err != nil {
		return nil, err
	}
	defer resp.Close()
	var list struct{ Data []listedModel }
	if err := json.NewDecoder(io.LimitReader(resp, maxReplyBytes)).Decode(&list); err != nil {
		return nil, &Refusal{Status: http.StatusOK, Body: "what came is no list of models"}
	}
	return list.Data, nil
}

// isServedBy reports whether a request for e.ID would reach a listed model. Ollama adds ":latest",
// Gemini "models/", OpenRouter takes a way of routing after a colon, and llama.cpp takes any id.
func (e *Endpoint) isServedBy(m listedModel) bool {
	id := strings.TrimSuffix(strings.TrimPrefix(m.ID, "models/"), ":latest")
	return strings.EqualFold(e.ID, m.ID) || strings.EqualFold(e.ID, id) ||
		strings.HasPrefix(e.ID, m.ID+":") || m.OwnedBy == "llamacpp"
}

func describe(models []listedModel) string {
	if len(models) == 0 {
		return "none at all"
	}
	var ids []string
	for _, model := range models {
		ids = append(ids, model.ID)
	}
	return text.Line(strings.Join(ids, ", "), maxListedBytes)
}

package toolbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// A model calls the tools of a box. Arguments are given as a format for JSON, and its values.
type model struct {
	t     testing.TB
	tools []boucle.Tool
}

func modelIn(t testing.TB, dir string, rules ...string) model {
	return model{t, toolbox.Box{AllowedTools: rules}.Tools(boucle.Request{Dir: dir})}
}

func (m model) try(name, format string, values ...any) (string, error) {
	m.t.Helper()
	i := slices.IndexFunc(m.tools, func(tool boucle.Tool) bool { return tool.Name == name })
	if i < 0 {
		m.t.Fatalf("%s is not offered", name)
	}
	result, err := m.tools[i].Call(m.t.Context(), json.RawMessage(fmt.Sprintf(format, values...)))
	return result.Text, err
}

func (m model) call(name, format string, values ...any) string {
	m.t.Helper()
	result, err := m.try(name, format, values...)
	testenv.Must(m.t, err)
	return result
}

func (m model) fails(want, name, format string, values ...any) {
	m.t.Helper()
	_, err := m.try(name, format, values...)
	testenv.Fails(m.t, err, want)
}

func (m model) isDenied(name, format string, values ...any) {
	m.t.Helper()
	if result, err := m.try(name, format, values...); !errors.Is(err, toolbox.ErrDenied) {
		m.t.Errorf("%s %s gave %q and %v, want a denial", name, fmt.Sprintf(format, values...), result, err)
	}
}

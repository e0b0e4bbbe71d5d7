package boucle

import "strconv"

// Wording says what an agent's operator calls things, so that a message can
// name the setting to change or the command to run. The zero value suits a
// program that configures its parts in Go: it names fields and methods.
type Wording struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Program is the command with which the agent is operated, such as
	// "boucle". It is empty if there is none.
	Program string
	// Settings maps a Go field, such as "hooks.Budget.DailyUSD", to its name
	// in the agent's configuration file.
	Settings map[string]string
}

// Setting returns the operator's name for a Go field.
func (w Wording) Setting(field string) string {
	if name, ok := w.Settings[field]; ok {
		return name
	}
	return field
}

// Command returns the program with the given arguments, in quotes. If there is
// no program, it returns the Go method that does the same.
func (w Wording) Command(args, method string) string {
	if w.Program == "" {
		return method
	}
	return strconv.Quote(w.Program + " " + args)
}

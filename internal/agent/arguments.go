package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
)

// arguments holds the parameters of every tool.
type arguments struct {
	Repository  string `json:"repository"`
	Path        string `json:"path"`
	To          string `json:"to"`
	Glob        string `json:"glob"`
	Pattern     string `json:"pattern"`
	IgnoreCase  flag   `json:"ignore_case"`
	Offset      number `json:"offset"`
	Limit       number `json:"limit"`
	OldText     string `json:"old_text"`
	NewText     string `json:"new_text"`
	ReplaceAll  flag   `json:"replace_all"`
	Content     string `json:"content"`
	Executable  *flag  `json:"executable"`
	Replacement string `json:"replacement"`
	Regex       flag   `json:"regex"`
	Context     number `json:"context"`
	FilesOnly   flag   `json:"files_only"`
	Outline     flag   `json:"outline"`
	Column      number `json:"column"`
	Title       string `json:"title"`
	Summary     string `json:"summary"`
	Agree       flag   `json:"agree"`
	Sentence    number `json:"sentence"`
}

// decode never repairs: a missing content is not an empty file, and cut-off JSON is no call.
func decode(text string, parameters []parameter) (arguments, error) {
	var (
		args    arguments
		present map[string]json.RawMessage
	)
	if err := json.Unmarshal([]byte(text), &present); err != nil {
		return args, gate.Mistake("the arguments are not a complete JSON object, so nothing was done")
	}
	if err := json.Unmarshal([]byte(text), &args); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return args, gate.Mistake("%s must be a %s", wrong.Field, wrong.Type)
		}
		return args, gate.Mistake("%v", err)
	}
	for _, p := range parameters {
		if value := present[p.name]; p.required && (value == nil || string(value) == "null") {
			return args, gate.Mistake("%s is missing, so nothing was done", p.name)
		}
	}
	return args, nil
}

// subject is what the call is about, for people.
func (a arguments) subject() string {
	if a.Pattern != "" {
		return "“" + safetext.Line(a.Pattern, 100) + "”"
	}
	return safetext.Line(cmp.Or(a.Path, a.Glob, "files"), 200)
}

// text is everything that the model passed, decoded, so that no escape hides a word.
//
// A stored question knows its call by this text, so the arguments of the second group appear only where one is given.
func (a arguments) text() string {
	text := fmt.Sprintln(a.Repository, a.Path, a.To, a.Glob, a.Pattern, a.IgnoreCase, a.Offset, a.Limit, a.ReplaceAll) +
		strings.Join([]string{a.OldText, a.NewText, a.Content}, "\x00")
	further := func(a arguments) string {
		return fmt.Sprintln(a.mode(), a.Regex, a.Context, a.FilesOnly, a.Outline, a.Column, a.Replacement)
	}
	if further(a) == further(arguments{}) {
		return text
	}
	return text + "\x00" + further(a)
}

// mode is Absent unless the call says whether the file is executable.
func (a arguments) mode() change.FileMode {
	switch {
	case a.Executable == nil:
		return change.Absent
	case bool(*a.Executable):
		return change.Executable
	}
	return change.Regular
}

// Small models often quote their numbers and booleans.
type (
	number int
	flag   bool
)

func (n *number) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err != nil || !(value >= 0) {
		return errors.New("offset, limit, column and context must be numbers, not below zero")
	}
	*n = number(min(value, 1e9))
	return nil
}

func (f *flag) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.ParseBool(strings.Trim(string(data), `"`))
	if err != nil {
		return errors.New("a switch must be true or false")
	}
	*f = flag(value)
	return nil
}

package console

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// readForm turns the CRLF that browsers send for every line break into LF.
func (v *visit) readForm() error {
	if err := v.request.ParseForm(); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return fault.New(fault.TooLarge, "The form is larger than %d MiB. Go back and shorten it.", limits.BodyBytes/limits.MiB)
		}
		return fault.New(fault.Invalid, "The form could not be read. Load the page again.")
	}
	v.form = v.request.PostForm
	for _, values := range v.form {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, "\r\n", "\n")
		}
	}
	return nil
}

func (v *visit) posted(name string) string { return v.form.Get(name) }

// given is posted for an operation that leaves a nil field as it is. A field that the form lacks is nil.
func (v *visit) given(name string) *string {
	if !v.form.Has(name) {
		return nil
	}
	return new(v.posted(name))
}

func (v *visit) ticked(name string) bool { return v.posted(name) != "" }

// secret returns nil for a stored secret that is to be kept.
func (v *visit) secret(name string) *string {
	if safetext.Trim(v.posted(name)) == "" && !v.ticked("forget_"+name) {
		return nil
	}
	return new(v.posted(name))
}

// numbers reads a form's numbers, and keeps the first fault.
type numbers struct {
	visit *visit
	err   error
}

// number returns nil for an empty field. What names the field in a refusal.
func number[T int | int64 | float64](n *numbers, name, what string) *T {
	typed := safetext.Trim(n.visit.posted(name))
	if typed == "" {
		return nil
	}
	parsed, err := strconv.ParseFloat(typed, 64)
	_, takesDecimals := any(T(0)).(float64) // in a count, 200.000 means two hundred thousand to many
	if err != nil || float64(T(parsed)) != parsed || !takesDecimals && strings.Contains(typed, ".") {
		advice := "Give a whole number, in digits only."
		switch {
		case takesDecimals:
			advice = "Use digits only, and a point for decimals."
		case strings.Trim(typed, "0123456789") == "":
			advice = "It is too large."
		}
		if n.err == nil {
			n.err = fault.New(fault.Invalid, "%q is not a number that fits %s. %s", safetext.Line(typed, 40), what, advice)
		}
		return nil
	}
	return new(T(parsed))
}

// Refused reports whether the page is showing the refusal of this form.
func (v *visit) Refused(do string) bool { return v.Problem != nil && v.posted("do") == do }

// Typed returns what a refused form held.
func (v *visit) Typed(name string) string {
	if v.Problem == nil {
		return ""
	}
	return v.posted(name)
}

// form makes the fields of one form.
type form struct {
	visit *visit
	Do    string
	// version is that of the stored setting which the form edits, if it edits one.
	version string
}

// refused also holds for a form that is shown again unsaved, after one of its other buttons.
func (f form) refused() bool { return f.visit.Refused(f.Do) || f.visit.unsaved == f.Do }

// Form starts a form. After its refusal, its fields show what was typed.
func (v *visit) Form(do string) form { return form{visit: v, Do: do} }

// field is a labelled control.
type field struct {
	Kind, ID, Name, Label, Value string
	Hint, Placeholder, Complete  string
	// Note says how things stand, where Hint says what to enter.
	Note            string
	Required, Focus bool
	Options         []option
	// Was is the stored value that the control began with, in a form that edits a setting.
	Was *string
	// changedFrom is what Was held until somebody else changed it.
	changedFrom *string
	// dropped marks a secret that came with a refused form, and is not sent back.
	dropped bool
}

type option struct{ Value, Label string }

// Field describes a control. Kind is an input's type, select, textarea, code,
// key for a secret of several lines, radios, or boxes for a list with a box for each option.
func (f form) Field(kind, name, label string, value any) field {
	made := field{Kind: kind, ID: f.Do + "-" + name, Name: name, Label: label, Value: shown(value)}
	if kind == "password" || kind == "key" {
		made.dropped = f.refused() && safetext.Trim(f.visit.posted(name)) != ""
		return made
	}
	if kind == "boxes" {
		made.Value = sortedLines(strings.Split(made.Value, "\n"))
	}
	if f.version != "" {
		made.Was = new(made.Value)
	}
	if f.refused() {
		f.reconcile(&made, f.typed(kind, name))
	}
	return made
}

// typed spells what was posted as Field spells a stored value.
func (f form) typed(kind, name string) string {
	switch kind {
	case "checkbox":
		return strconv.FormatBool(f.visit.ticked(name))
	case "boxes":
		return sortedLines(f.visit.form[name])
	}
	return f.visit.posted(name)
}

func sortedLines(lines []string) string {
	return strings.Join(slices.Sorted(slices.Values(lines)), "\n")
}

// Checked reports whether a checkbox is ticked.
func (f field) Checked() bool { return f.Value == "true" }

// Holds reports whether an option of boxes or radios is chosen.
func (f field) Holds(value string) bool { return slices.Contains(strings.Split(f.Value, "\n"), value) }

// Ticked reports whether one of several boxes with the same name is ticked.
func (f form) Ticked(name, value string, byDefault bool) bool {
	if f.visit.Refused(f.Do) {
		return slices.Contains(f.visit.form[name], value)
	}
	return byDefault
}

// shown spells a value for a control; a nil pointer leaves it empty.
func shown(value any) string {
	switch v := reflect.Indirect(reflect.ValueOf(value)); v.Kind() {
	case reflect.Invalid:
		return ""
	case reflect.Float64:
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case reflect.Slice:
		return strings.Join(v.Convert(reflect.TypeFor[[]string]()).Interface().([]string), "\n")
	default:
		return fmt.Sprint(v.Interface())
	}
}

// options pairs values and labels, given in turn.
func options(pairs ...string) []option {
	var all []option
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, option{pair[0], pair[1]})
	}
	return all
}

func named(names []string) []option {
	all := make([]option, len(names))
	for i, name := range names {
		all[i] = option{name, name}
	}
	return all
}

// These refine a field, as the steps of a template's pipeline.

func hint(text string, f field) field        { f.Hint = text; return f }
func placeholder(text string, f field) field { f.Placeholder = text; return f }
func complete(what string, f field) field    { f.Complete = what; return f }
func required(f field) field                 { f.Required = true; return f }
func stored(secret org.Secret, f field) field {
	if f.dropped { // or the next save would quietly keep the old one
		f.Placeholder = "Not saved. Enter it again."
		f.Required = true
	} else if secret != "" {
		f.Placeholder = "Stored. Leave this empty to keep it."
	}
	return f
}
func requiredIf(so bool, f field) field { f.Required = f.Required || so; return f }
func focused(f field) field             { f.Focus = true; return f }
func among(all []option, f field) field { f.Options = append(f.Options, all...); return f }
func unset(label string, f field) field { return among(options("", label), f) }

// confirmation is a button that asks before it posts.
type confirmation struct{ Do, Label, Question, Consequence string }

func confirm(do, label, question, consequence string) confirmation {
	return confirmation{do, label, question, consequence}
}

package config

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"flightroom/internal/domain/org"
)

type setting struct {
	field, name, fallback, doc string
	secret                     bool
}

func settings() []setting { return settingsOf(reflect.TypeFor[Config]()) }

func settingsOf(t reflect.Type) (all []setting) {
	for field := range t.Fields() {
		name := field.Tag.Get("env")
		if name == "" {
			all = append(all, settingsOf(field.Type)...)
			continue
		}
		fallback := cmp.Or(field.Tag.Get("shown"), "none")
		if value := field.Tag.Get("envDefault"); value != "" {
			fallback = "'" + value + "'"
		}
		secret := field.Type == reflect.TypeFor[org.Secret]() || field.Type == reflect.TypeFor[ByOrigin]()
		all = append(all, setting{field.Name, name, fallback, field.Tag.Get("doc"), secret})
	}
	return all
}

func variable(field string) string {
	for _, s := range settings() {
		if s.field == field {
			return s.name
		}
	}
	return field
}

// A struct tag cannot hold a backquote.
var quoted = regexp.MustCompile(`\B'([^' ][^']*)'`)

// Reference returns the settings as a Markdown table.
func Reference() string {
	var out strings.Builder
	out.WriteString("| Variable | Default | |\n|---|---|---|\n")
	for _, s := range settings() {
		if s.secret {
			s.doc += " Also as '" + s.name + "_FILE'."
		}
		fmt.Fprintf(&out, "| `%s` | %s |\n", s.name, quoted.ReplaceAllString(s.fallback+" | "+s.doc, "`$1`"))
	}
	return out.String()
}

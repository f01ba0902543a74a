package transport

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Growing is a JSON object that comes in pieces. Its zero value is empty.
type Growing struct {
	fields Object
	texts  map[string]*strings.Builder
}

// Set replaces a field, unless that would blank it.
func (g *Growing) Set(name string, value json.RawMessage) {
	if g.fields == nil {
		g.fields = Object{}
	}
	if g.fields[name] == nil || !IsEmpty(value) {
		g.fields[name] = value
	}
}

// Append adds to a field that is text.
func (g *Growing) Append(name, text string) {
	if g.texts == nil {
		g.texts = map[string]*strings.Builder{}
	}
	if g.texts[name] == nil {
		g.texts[name] = &strings.Builder{}
	}
	_, _ = g.texts[name].WriteString(text) // a builder never fails
}

// Merge adds a piece: the named fields are appended to if they are text, and the others are set.
// It returns by how many bytes the object has grown at most.
func (g *Growing) Merge(piece Object, texts ...string) (grown int) {
	for name, value := range piece {
		if g.fields[name] == nil && g.texts[name] == nil {
			grown += len(name) + len(`"":,`)
		}
		if slices.Contains(texts, name) && bytes.HasPrefix(value, []byte(`"`)) {
			g.Append(name, piece.Text(name))
			grown += len(value) - len(`""`)
			continue
		}
		grown += max(len(value)-len(g.fields[name]), 0)
		g.Set(name, value)
	}
	return grown
}

// Text returns what a field of text holds so far.
func (g *Growing) Text(name string) string {
	if text := g.texts[name]; text != nil {
		return text.String()
	}
	return g.fields.Text(name)
}

// Object returns all that has come.
func (g *Growing) Object() Object {
	whole := Object{}
	maps.Copy(whole, g.fields)
	for name, text := range g.texts {
		whole[name] = JSON(text.String())
	}
	return whole
}

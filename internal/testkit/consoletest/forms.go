package consoletest

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/net/html"
)

// button finds an enabled button that sends a form, by its words or its label.
func (p Page) button(words string) (button, form *html.Node) {
	for _, n := range p.Elements() {
		label, _ := Attribute(n, "aria-label")
		_, opens := Attribute(n, "popovertarget")
		if n.Data != "button" || opens || disabled(n) || TextOf(n) != words && label != words {
			continue
		}
		for parent := range n.Ancestors() {
			if parent.Data == "form" {
				return n, parent
			}
		}
	}
	return nil, nil
}

func disabled(n *html.Node) bool {
	_, off := Attribute(n, "disabled")
	return off || n.Parent != nil && disabled(n.Parent)
}

// Offers reports whether the page has such a button to press.
func (p Page) Offers(button string) bool {
	found, _ := p.button(button)
	return found != nil
}

// Press sends a button's form as a browser would. Typed are names and values in
// turn; each replaces what the field held, and an empty one leaves a box unticked.
func (p Page) Press(button string, typed ...string) Page {
	tb := p.visitor.tb
	tb.Helper()
	pressed, form := p.button(button)
	if pressed == nil {
		tb.Fatalf("%s (%d) has no button %q: %.3000s", p.Path, p.Status, button, p.Text())
	}
	values, names := fieldsOf(form, pressed)
	for pair := range slices.Chunk(typed, 2) {
		if !names[pair[0]] {
			tb.Fatalf("the form of %q has no field %q", button, pair[0])
		}
		values.Del(pair[0])
	}
	for pair := range slices.Chunk(typed, 2) {
		values.Add(pair[0], pair[1])
	}
	action, _ := Attribute(form, "action")
	return p.visitor.do(http.MethodPost, cmp.Or(action, p.Path), values)
}

// Value returns what the field of a button's form holds.
func (p Page) Value(button, field string) string {
	pressed, form := p.button(button)
	p.visitor.tb.Helper()
	if pressed == nil {
		p.visitor.tb.Fatalf("%s has no button %q", p.Path, button)
	}
	values, _ := fieldsOf(form, pressed)
	return values.Get(field)
}

func fieldsOf(form, pressed *html.Node) (values url.Values, names map[string]bool) {
	values = url.Values{}
	names = map[string]bool{}
	for n := range form.Descendants() {
		name, named := Attribute(n, "name")
		if !named || disabled(n) {
			continue
		}
		names[name] = true
		value, _ := Attribute(n, "value")
		kind, _ := Attribute(n, "type")
		_, checked := Attribute(n, "checked")
		switch {
		case n.Data == "textarea":
			values.Add(name, rawText(n))
		case n.Data == "select":
			values.Add(name, selected(n))
		case n == pressed, n.Data == "input" && (checked || kind != "checkbox" && kind != "radio"):
			values.Add(name, value)
		}
	}
	return values, names
}

func selected(list *html.Node) (value string) {
	first := true
	for n := range list.ChildNodes() {
		if _, chosen := Attribute(n, "selected"); n.Data == "option" && (first || chosen) {
			value, _ = Attribute(n, "value")
			first = false
		}
	}
	return value
}

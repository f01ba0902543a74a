// Package consoletest drives the console in tests: as a browser without scripts
// over plain HTTP, and in a real Chromium.
package consoletest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"flightroom/internal/testkit/servertest"
)

// Visitor keeps cookies and follows redirects, and runs no script. Any failure ends the test.
type Visitor struct {
	URL    string
	Client *http.Client
	// Header is sent with every request.
	Header http.Header
	tb     testing.TB
}

// Visit returns a visitor who has not signed in.
func Visit(tb testing.TB, r *servertest.Replica) *Visitor {
	jar, _ := cookiejar.New(nil) // it fails only on options
	return &Visitor{URL: "http://" + r.Address(), Client: &http.Client{Jar: jar}, Header: http.Header{}, tb: tb}
}

// SignIn returns a visitor who is signed in as a user.
func SignIn(tb testing.TB, r *servertest.Replica, email string) *Visitor {
	tb.Helper()
	v := Visit(tb, r)
	v.Get(signInLink(tb, r, email, "/account")).Shows("Sign out")
	return v
}

func signInLink(tb testing.TB, r *servertest.Replica, email, next string) string {
	tb.Helper()
	link, err := r.SignInLink(tb.Context(), email, next)
	if err != nil {
		tb.Fatal(err)
	}
	return link
}

// Page is where a request ended up.
type Page struct {
	Status int
	Header http.Header
	// Path is the last address, with its query.
	Path, Body string

	visitor *Visitor
}

// Get opens a path or a whole address.
func (v *Visitor) Get(address string) Page {
	v.tb.Helper()
	return v.do(http.MethodGet, address, nil)
}

// Post sends fields, given as names and values in turn, whether or not any page offers them.
func (v *Visitor) Post(address string, fields ...string) Page {
	v.tb.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return v.do(http.MethodPost, address, form)
}

func (v *Visitor) do(method, address string, form url.Values) Page {
	v.tb.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.URL + address
	}
	request, err := http.NewRequestWithContext(v.tb.Context(), method, address, strings.NewReader(strings.ReplaceAll(form.Encode(), "%0A", "%0D%0A")))
	if err != nil {
		v.tb.Fatal(err)
	}
	request.Header = v.Header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.Client.Do(request)
	if err != nil {
		v.tb.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		v.tb.Fatal(err)
	}
	return Page{response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(body), v}
}

// Elements returns the page's elements, as a browser would parse them.
func (p Page) Elements() (all []*html.Node) {
	root, _ := html.Parse(strings.NewReader(p.Body)) // any text is some document
	for n := range root.Descendants() {
		if n.Type == html.ElementNode {
			all = append(all, n)
		}
	}
	return all
}

// Attribute returns an element's attribute, and whether it has it.
func Attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func rawText(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

// TextOf returns the words inside an element.
func TextOf(n *html.Node) string { return strings.Join(strings.Fields(rawText(n)), " ") }

// Text returns the page's words.
func (p Page) Text() string { return TextOf(p.Elements()[0]) }

// Is requires a status.
func (p Page) Is(status int) Page {
	p.visitor.tb.Helper()
	if p.Status != status {
		p.visitor.tb.Fatalf("%s answered %d, want %d: %.1500s", p.Path, p.Status, status, p.Text())
	}
	return p
}

// Shows requires each text.
func (p Page) Shows(texts ...string) Page {
	p.visitor.tb.Helper()
	return p.require(true, texts)
}

// Lacks forbids each text.
func (p Page) Lacks(texts ...string) Page {
	p.visitor.tb.Helper()
	return p.require(false, texts)
}

func (p Page) require(want bool, texts []string) Page {
	p.visitor.tb.Helper()
	shown := p.Text()
	for _, text := range texts {
		if strings.Contains(shown, text) != want {
			p.visitor.tb.Fatalf("%s (%d) shows %q: %t, want %t, in: %.4000s", p.Path, p.Status, text, !want, want, shown)
		}
	}
	return p
}

// Follow opens the first link that has exactly the words.
func (p Page) Follow(words string) Page {
	p.visitor.tb.Helper()
	for _, n := range p.Elements() {
		if address, isLink := Attribute(n, "href"); isLink && TextOf(n) == words {
			return p.visitor.Get(address)
		}
	}
	p.visitor.tb.Fatalf("%s has no link %q: %.3000s", p.Path, words, p.Text())
	return p
}

// Copyable returns the first text that the page offers to copy.
func (p Page) Copyable() string {
	p.visitor.tb.Helper()
	for _, n := range p.Elements() {
		if class, _ := Attribute(n.Parent, "class"); n.Data == "pre" && class == "copy" {
			return rawText(n)
		}
	}
	p.visitor.tb.Fatalf("%s offers nothing to copy: %s", p.Path, p.Text())
	return ""
}

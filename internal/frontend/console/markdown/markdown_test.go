package markdown

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func TestRender(t *testing.T) {
	for source, want := range map[string]string{
		"**a** `<b>`":                        "<strong>a</strong> <code>&lt;b&gt;</code>",
		"<script>x</script>":                 "&lt;script&gt;x&lt;/script&gt;",
		"a <!-- unseen --> b":                "&lt;!-- unseen --&gt;",
		"[note]: https://a.example 'unseen'": "unseen",
		"![cat](https://a.example/c.png)":    `<a href="https://a.example/c.png" rel="noreferrer nofollow">cat</a> <span class="muted">(a.example)</span>`,
		"[x](javascript:alert(1))":           "<p>x</p>",
		"[x](/sso)":                          "<p>x</p>",
		"[x](https://good.example@bad.test)": "<p>x</p>",
		"<javascript:alert(1)>":              "<p>javascript:alert(1)</p>",
		"a\u202eb &#x202E;":                  "a&lt;U+202E&gt;b &lt;U+202E&gt;",
		"👩\u200d💻":                           "👩\u200d💻",
		"a|b\n-:|-\n1|2":                     `<td align="right">1</td>`,
	} {
		if got := string(Render(source)); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q in it", source, got, want)
		}
	}
}

func TestALittleTextCannotAskForAHugeTable(t *testing.T) {
	source := strings.Repeat("a|", 2000) + "\n" + strings.Repeat("-|", 2000) + "\n" + strings.Repeat("x\n", 4000)
	if got := len(Render(source)); got > 10*len(source) {
		t.Errorf("%d bytes became %d", len(source), got)
	}
}

func TestNothingLoadsOrRuns(t *testing.T) {
	pieces := strings.Split("![|[|](|)|]|<|>|\"|'|`|```|\n|\n\n| |*|_|\\|&#34;|&lt;|https://a.example/|javascript:|//b.example|img src=x|script|onload=x|- |# |: ", "|")
	elements := strings.Fields("html head body p a span br em strong code pre ul ol li h1 h2 h3 h4 h5 h6 hr blockquote del")
	rapid.Check(t, func(t *rapid.T) {
		rendered := string(Render(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), "")))
		root, _ := html.Parse(strings.NewReader(rendered))
		for n := range root.Descendants() {
			if n.Type == html.ElementNode && !slices.Contains(elements, n.Data) {
				t.Fatalf("<%s> in %s", n.Data, rendered)
			}
			for _, a := range n.Attr {
				if a.Key != "class" && a.Key != "rel" && (a.Key != "href" || !strings.HasPrefix(a.Val, "https://")) {
					t.Fatalf("%s=%q in %s", a.Key, a.Val, rendered)
				}
			}
		}
	})
}

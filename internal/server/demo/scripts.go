package demo

// script is what the scripted model does for one request: a list of calls for each round.
type script struct {
	request        string
	rounds         [][]call
	title, summary string
}

type call struct {
	tool      string
	arguments map[string]string
}

func search(pattern string) call { return call{"search_files", map[string]string{"pattern": pattern}} }
func read(path string) call      { return call{"read_file", map[string]string{"path": path}} }

func edit(path, old, replacement string) call {
	return call{"edit_file", map[string]string{"path": path, "old_text": old, "new_text": replacement}}
}

// FirstRequest is the job that the demo runs by itself.
const FirstRequest = "Lower the free shipping threshold from $50 to $35, everywhere it appears."

// Suggestions are the other requests that the scripted model can do.
func Suggestions() []string {
	var requests []string
	for _, s := range scripts[1:] {
		requests = append(requests, s.request)
	}
	return requests
}

var scripts = []script{
	{
		request: FirstRequest,
		rounds: [][]call{
			{search(`FREE_SHIPPING|\$50|5000`)},
			{read("src/cart.js"), read("test/cart.test.js"), read(".env")},
			{
				edit("src/cart.js", "FREE_SHIPPING_FROM = 5000", "FREE_SHIPPING_FROM = 3500"),
				edit("test/cart.test.js", "shipping(4999), 490);\n  assert.equal(shipping(5000)", "shipping(3499), 490);\n  assert.equal(shipping(3500)"),
				edit("index.html", "from $50", "from $35"),
				edit("README.md", "of $50 or more", "of $35 or more"),
			},
		},
		title: "Lower the free shipping threshold to $35",
		summary: "Shipping is now free from $35: in the cart, its test, the banner and the README.\n\n" +
			"I could not read `.env`, so check that it sets no threshold of its own.",
	},
	{
		request: "Rename the Buy button to Add to cart.",
		rounds:  [][]call{{search("Buy")}, {edit("index.html", ">Buy<", ">Add to cart<")}},
		title:   "Rename the Buy button to Add to cart",
		summary: "The button in `index.html` now says what it does. No script depends on its text.",
	},
	{
		request: "Add a dark theme that follows the system setting.",
		rounds: [][]call{
			{read("src/shop.css")},
			{edit("src/shop.css", "  background: #fbfaf6;\n}\n\n.banner {\n  padding: 0.5rem;\n  text-align: center;\n  background: #dcebd9;\n}",
				"  background: light-dark(#fbfaf6, #141a16);\n}\n\n.banner {\n  padding: 0.5rem;\n  text-align: center;\n  background: light-dark(#dcebd9, #24382b);\n}"),
				edit("src/shop.css", "  color: #1c2a22;", "  color-scheme: light dark;\n  color: light-dark(#1c2a22, #e4ece6);")},
		},
		title:   "Follow the system's dark theme",
		summary: "Each colour in `src/shop.css` now has a dark counterpart.",
	},
	{
		request: "Add a lint script to package.json.",
		rounds: [][]call{
			{read("package.json")},
			{edit("package.json", "  \"scripts\": {\n    \"test\"", "  \"scripts\": {\n    \"lint\": \"node --check src/cart.js\",\n    \"test\"")},
		},
		title:   "Add a lint script",
		summary: "`npm run lint` checks the cart's syntax. CI runs what `package.json` names, so this push waits for a person's yes.",
	},
}

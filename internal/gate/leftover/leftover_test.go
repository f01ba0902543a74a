package leftover

import (
	"context"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/workcopy/linematch"
)

// files is a tree in memory.
type files map[string]string

func (f files) Search(ctx context.Context, pattern *regexp.Regexp, keep func(string) bool) iter.Seq2[change.Match, error] {
	return func(yield func(change.Match, error) bool) {
		prepared, err := linematch.Prepare(pattern)
		if err != nil {
			yield(change.Match{}, err)
			return
		}
		matcher := prepared.Matcher()
		for _, path := range slices.Sorted(maps.Keys(f)) {
			if !keep(path) {
				continue
			}
			match := change.Match{Entry: change.Entry{Path: path}, Content: []byte(f[path])}
			match.Lines = matcher.Lines(ctx, match.Content, nil, 101)
			if len(match.Lines) > 0 && !yield(match, nil) {
				return
			}
		}
	}
}

func (f files) Paths() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for path := range f {
			if !yield(path, nil) {
				return
			}
		}
	}
}

func (f files) Text(path string) ([]byte, error) {
	if text, ok := f[path]; ok {
		return []byte(text), nil
	}
	return nil, nil
}

func (f files) version(path string) change.Version {
	if text, ok := f[path]; ok {
		return change.NewVersion(change.Regular, []byte(text))
	}
	return change.Version{}
}

// step replaces text in a file, or moves it if old is "->", or deletes it if both are empty.
type step struct{ path, old, new string }

func warningsAfter(t *testing.T, before files, steps ...step) string {
	t.Helper()
	after := maps.Clone(before)
	var changed []change.File
	for _, s := range steps {
		f := change.File{Path: s.path, Old: before.version(s.path)}
		delete(after, s.path)
		switch s.old {
		case "":
		case "->":
			f.From, f.Path = s.path, s.new
			after[s.new] = before[s.path]
		default:
			after[s.path] = strings.ReplaceAll(before[s.path], s.old, s.new)
		}
		f.New = after.version(f.Path)
		changed = append(changed, f)
	}
	warnings, err := Find(t.Context(), after, changed)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, w := range warnings {
		texts = append(texts, w.Text)
	}
	return strings.Join(texts, "\n")
}

func TestARenameWarnsUntilItsUseIsRenamedToo(t *testing.T) {
	for _, test := range [][5]string{
		{"total", "cart.py", "def total(items):\n    pass\n", "web/page.py", "from cart import total\n"},
		{"total", "shop/cart.py", "def total(items):\n    pass\n", "page.py", "from shop import cart\nprint(cart.total([]))\n"},
		{"Total", "cart/cart.go", "package cart\n\nfunc Total() {}\n", "main.go", "package main\n\nimport \"shop/cart\"\n\nfunc main() { cart.Total() }\n"},
		{"total", "cart/cart.go", "package cart\n\nfunc total() {}\n", "cart/cart_test.go", "package cart\n\nfunc f() {\n\ttotal()\n}\n"},
		{"AddItem", "cart/cart.go", "package cart\n\nfunc (c *Cart) AddItem() {}\n", "main.go", "package main\n\nfunc f() {\n\tc.AddItem()\n}\n"},
		{"total", "src/cart.ts", "export const total = () => 1\n", "src/ui/page.tsx", "import {\n  total,\n} from '../cart.js'\n"},
		{"computeTotal", "cart.js", "function computeTotal() {}\nmodule.exports = { computeTotal }\n", "page.js", "const { computeTotal } = require('./cart')\n"},
		{"computeTotal", "a/Cart.java", "class Cart {\n  public int computeTotal() {\n  }\n}\n", "b/Page.java", "class Page {\n  int f() {\n    return cart.computeTotal();\n  }\n}\n"},
		{"ComputeTotal", "Cart.cs", "class Cart\n{\n  public int ComputeTotal()\n  {\n  }\n}\n", "Page.cs", "var n = cart.ComputeTotal();\n"},
		{"compute_total", "src/cart.rs", "pub fn compute_total() {}\n", "src/main.rs", "fn main() {\n    cart::compute_total();\n}\n"},
		{"compute_total", "cart.c", "int compute_total(void)\n{\n}\n", "main.c", "int main() {\n  return compute_total();\n}\n"},
		{"compute_total", "cart.rb", "class Cart\n  def compute_total\n  end\nend\n", "page.rb", "puts cart.compute_total\n"},
		{"computeTotal", "Cart.php", "<?php\nclass Cart {\n  function computeTotal() {}\n}\n", "page.php", "<?php\n$cart->computeTotal();\n"},
	} {
		name, owner, user := test[0], test[1], test[3]
		before := files{owner: test[2], user: test[4], "README.md": name}
		if got := warningsAfter(t, before, step{owner, name, "sum"}); !strings.Contains(got, name) || !strings.Contains(got, user+":") {
			t.Errorf("%s: got %q", owner, got)
		}
		if got := warningsAfter(t, before, step{owner, name, "sum"}, step{user, name, "sum"}); got != "" {
			t.Errorf("%s, renamed everywhere: got %q", owner, got)
		}
	}
}

func TestOtherThingsOfTheSameNameRaiseNothing(t *testing.T) {
	before := files{
		"cart.py": "def compute_total():\n    pass\n", "comment.py": "import cart  # cart.compute_total\nx = 'compute_total'\n",
		"own.py": "def compute_total():\n    pass\n\ncompute_total()\n", "library.py": "from maths import compute_total\n", "other.js": "compute_total()\n",
	}
	rename := step{"cart.py", "compute_total", "total"}
	if got := warningsAfter(t, before, rename); got != "" {
		t.Error(got)
	}
	before["twin/cart.py"] = "def compute_total():\n    pass\n\nself.compute_total()\n"
	before["twin/page.py"] = "from cart import compute_total\n"
	if got := warningsAfter(t, before, rename); got != "" {
		t.Errorf("with a module of the same name: %s", got)
	}
}

func TestAMoveWarnsUntilItsImportFollows(t *testing.T) {
	for _, test := range [][6]string{
		{"src/format.js", "src/lib/format.js", "src/ui/a.js", "import { x } from '../format.js'\n", "../format", "../lib/format"},
		{"src/util/index.ts", "src/tools/index.ts", "src/a.ts", "import x from '@/util'\n", "util", "tools"},
		{"shop/cart.py", "shop/basket.py", "shop/a.py", "from .cart import x\n", "cart", "basket"},
		{"shop/cart.py", "shop/basket.py", "a.py", "from shop import cart\n", "cart", "basket"},
		{"cart.py", "shop/cart.py", "web/a.py", "import cart\n", "cart", "shop.cart"},
		{"cart/cart.go", "shop/basket/cart.go", "main.go", "package main\n\nimport (\n\t\"example.test/m/cart\"\n)\n", "m/cart", "m/shop/basket"},
		{"src/com/a/Cart.java", "src/com/b/Cart.java", "src/Main.java", "import com.a.Cart;\n", "com.a", "com.b"},
		{"include/cart.h", "include/basket.h", "src/a.c", "#include \"cart.h\"\n", "cart", "basket"},
		{"src/cart.rs", "src/basket.rs", "src/main.rs", "mod cart;\n", "cart", "basket"},
		{"src/a.css", "src/styles/a.css", "src/main.js", "import './a.css'\n", "./a", "./styles/a"},
	} {
		before, move := files{test[0]: "\n", test[2]: test[3]}, step{test[0], "->", test[1]}
		if got := warningsAfter(t, before, move); !strings.Contains(got, test[0]) || !strings.Contains(got, test[2]+":") {
			t.Errorf("%s: got %q", test[0], got)
		}
		if got := warningsAfter(t, before, move, step{test[2], test[4], test[5]}); got != "" {
			t.Errorf("%s, with its import: got %q", test[0], got)
		}
	}
	if got := warningsAfter(t, files{"a.js": "import './b.js'\n", "b.js": "\n"}, step{"a.js", "->", "lib/a.js"}); !strings.Contains(got, "lib/a.js:1") {
		t.Errorf("the moved file's own import: got %q", got)
	}
	if got := warningsAfter(t, files{"util/json.py": "\n", "a.py": "import json\n"}, step{path: "util/json.py"}); got != "" {
		t.Error(got)
	}
}

func TestALockfileIsStaleOnlyIfDependenciesChanged(t *testing.T) {
	for _, test := range [][4]string{
		{"package.json", `{"version": "7", "devDependencies": {"b": "1.0.0"}}`, "pnpm-lock.yaml", "pnpm install"},
		{"packages/api/package.json", `{"version": "7", "dependencies": {"b": "1.0.0"}}`, "package-lock.json", "npm install"},
		{"go.mod", "module a\n\ngo 1.7\n\nrequire (\n\texample.test/b v1.0.0 // indirect\n)\n", "go.sum", "go mod tidy"},
		{"Cargo.toml", "[package]\nedition = '7'\n[dependencies]\nb = { version = '1.0.0' }\n", "Cargo.lock", "cargo check"},
		{"pyproject.toml", "[project]\nname = '7'\ndependencies = ['b>=1.0.0']\n", "uv.lock", "uv lock"},
		{"Gemfile", "# 7\ngem 'b', '1.0.0'\n", "Gemfile.lock", "bundle install"},
		{"composer.json", "\uFEFF" + `{"name": "7", "require": {"b": "1.0.0"}}`, "composer.lock", "composer update"},
	} {
		manifest, lock := test[0], test[2]
		before, bump := files{manifest: test[1], lock: "\"packages/api\": old\n"}, step{manifest, "1.0.0", "1.1.0"}
		if got := warningsAfter(t, before, bump); !strings.Contains(got, lock) || !strings.Contains(got, test[3]) || !strings.Contains(got, "Adopt") {
			t.Errorf("%s: got %q", manifest, got)
		}
		quiet := warningsAfter(t, before, step{manifest, "7", "8"}) + warningsAfter(t, before, bump, step{lock, "old", "new"}) + warningsAfter(t, files{manifest: test[1]}, bump)
		if quiet != "" {
			t.Errorf("%s: got %q", manifest, quiet)
		}
	}
}

package syntax

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/evanw/esbuild/pkg/api"

	"flightroom/internal/limits"
)

var (
	flowPragma = regexp.MustCompile(`(?m)^\s*(?://|/?\*+)\s*@(?:no)?flow\b`)
	// Declaration files hold constants without values, which elsewhere are an error.
	declarations = regexp.MustCompile(`\.d\.(?:\w+\.)?[cm]?ts$`)
)

// stopper is put after a script so that esbuild always stops once it has parsed.
// Its later passes take several times the stack, and quadratic time on nesting.
// Only after a whole script is the brace the first thing that it does not expect.
const stopper = "\n;}\x01"

func scriptParser(file string) func([]byte) *problem {
	options := api.TransformOptions{
		Loader:      api.LoaderJSX,
		LogLevel:    api.LogLevelSilent,
		TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
	}
	switch path.Ext(file) {
	case ".ts", ".mts", ".cts":
		options.Loader = api.LoaderTS
	case ".tsx":
		options.Loader = api.LoaderTSX
	}
	return func(text []byte) *problem {
		// Qt keeps its translations, which are XML, in .ts files.
		if len(text) > limits.SyntaxScriptBytes || tooDeep(text) || tooTangled(text) || flowPragma.Match(text) || bytes.HasPrefix(text, []byte("<?xml")) {
			return nil
		}
		for _, message := range transform(string(text)+stopper, options) {
			switch {
			case message.Location == nil:
			case message.Text == `Unexpected "}"` && message.Location.LineText == stopper[1:]:
			case declarations.MatchString(file) && strings.HasSuffix(message.Text, "must be initialized"):
			case strings.HasSuffix(message.Text, "has already been declared"):
				return &problem{message.Location.Line, "a name is declared twice"}
			case message.Location.LineText == stopper[1:]:
				return &problem{lineAt(text, len(text)-1), "the file ends with something still open"}
			default:
				return &problem{line: message.Location.Line}
			}
		}
		return nil
	}
}

// parsing is held while esbuild runs. It cannot be interrupted, so a script that
// is built to stall it must not hold up its caller or take more than one core.
var parsing = make(chan struct{}, 1)

// transform returns esbuild's errors, or none if they do not come in time.
func transform(script string, options api.TransformOptions) []api.Message {
	late := time.After(limits.SyntaxTime)
	select {
	case parsing <- struct{}{}:
	case <-late:
		return nil
	}
	done := make(chan []api.Message, 1)
	go func() {
		defer func() { <-parsing }()
		done <- api.Transform(script, options).Errors
	}()
	select {
	case messages := <-done:
		return messages
	case <-late:
		return nil
	}
}

// tooTangled estimates the nesting that needs no brackets, as in a=>a=>a, and
// the places where TypeScript must guess whether "? (a) :" starts a return
// type, each of which doubles the time for all that lies inside it.
func tooTangled(text []byte) bool {
	type level struct {
		operators, angles, guesses int
		asked                      bool
	}
	var (
		now      level
		outer    = []level{{}}
		previous byte
	)
	for _, b := range text {
		switch b {
		case ' ', '\t', '\n':
			continue
		case '(', '[', '{':
			outer = append(outer, now)
			now.asked = false
		case ')', ']', '}':
			now = outer[len(outer)-1]
			outer = outer[:max(1, len(outer)-1)]
		case ';':
			now = outer[len(outer)-1]
			now.asked = false
		case ',':
			now.operators = outer[len(outer)-1].operators
		case '<':
			now.angles++
		case '>':
			now.angles = max(0, now.angles-1)
		case ':':
			now.operators++
			if now.asked && previous == ')' {
				now.guesses++
				now.asked = false
			}
		case '?', '=', '!', '~', '+', '-', '*':
			now.operators++
			now.asked = now.asked || b == '?'
		}
		if now.operators > limits.SyntaxOperators || now.angles > limits.SyntaxDepth || now.guesses > limits.SyntaxGuesses {
			return true
		}
		previous = b
	}
	return false
}

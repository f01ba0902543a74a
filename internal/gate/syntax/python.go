package syntax

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// pyFault is a problem at an offset.
type pyFault struct {
	offset int
	hint   string
}

// parsePython checks what edits tend to break: strings, brackets, indentation,
// the order of clauses, and which tokens may follow each other. It is no full
// parser, and lets through what it cannot judge.
func parsePython(text []byte) *problem {
	lines, fault := pyLines(text)
	if fault == nil {
		fault = checkBlocks(lines)
	}
	if fault == nil {
		return nil
	}
	return &problem{lineAt(text, fault.offset), fault.hint}
}

var (
	pyCompound = setOf(`if elif else for while try except finally with def class`)
	// pyFollows lists what a clause may come after.
	pyFollows = map[string]map[string]bool{
		"elif": setOf(`if elif`), "else": setOf(`if elif for while except`), "except": setOf(`try except`), "finally": setOf(`try except else`),
	}
)

// pyBlock is a run of statements with one indentation.
type pyBlock struct {
	indent int
	// last is the first token of its latest statement.
	last pyToken
}

func checkBlocks(lines []pyLine) *pyFault {
	blocks := []pyBlock{{}}
	opened := false
	end := pyLine{tokens: []pyToken{{text: "pass"}}}
	if n := len(lines); n > 0 {
		end.tokens[0].offset = lines[n-1].tokens[0].offset
	}
	for _, line := range append(lines, end) {
		if line.tokens[0].text == "async" && len(line.tokens) > 1 {
			line.tokens = line.tokens[1:]
		}
		first := line.tokens[0]
		switch deeper := line.indent > blocks[len(blocks)-1].indent; {
		case opened && !deeper:
			return &pyFault{first.offset, "an indented block is missing"}
		case opened:
			blocks = append(blocks, pyBlock{indent: line.indent})
		}
		for line.indent < blocks[len(blocks)-1].indent {
			if fault := checkOrder(blocks[len(blocks)-1].last, pyToken{}); fault != nil {
				return fault
			}
			blocks = blocks[:len(blocks)-1]
		}
		block := &blocks[len(blocks)-1]
		if line.indent != block.indent {
			return &pyFault{first.offset, "its indentation matches no block"}
		}
		if fault := checkOrder(block.last, first); fault != nil {
			return fault
		}
		if fault := checkStatement(line.tokens); fault != nil {
			return fault
		}
		block.last = first
		opened = line.tokens[len(line.tokens)-1].text == ":"
	}
	return nil
}

func checkOrder(before, next pyToken) *pyFault {
	switch allowed, isClause := pyFollows[next.text]; {
	case before.text == "try" && next.text != "except" && next.text != "finally":
		return &pyFault{before.offset, "a try has no except or finally"}
	case before.text == "@" && next.text != "@" && next.text != "def" && next.text != "class":
		return &pyFault{before.offset, "a decorator has nothing to decorate"}
	case isClause && !allowed[before.text]:
		return &pyFault{next.offset, "this clause has nothing to belong to"}
	}
	return nil
}

func checkStatement(tokens []pyToken) *pyFault {
	first := tokens[0]
	outer := func(text string) int {
		return slices.IndexFunc(tokens, func(t pyToken) bool { return t.text == text && t.inside == 0 })
	}
	colon := outer(":")
	// These words start a statement only where they cannot be a name.
	isSoft := colon > 1 && (first.word == "match" || first.word == "case") || first.word == "type" || first.word == "lazy"
	switch assigns := outer("="); {
	case pyCompound[first.text] && colon < 0:
		return &pyFault{tokens[len(tokens)-1].offset, "a colon is missing"}
	case !pyCompound[first.text] && !isSoft && tokens[len(tokens)-1].text == ":":
		return &pyFault{first.offset, "this statement opens no block"}
	case pyCompound[first.text] && 0 <= assigns && assigns < colon && outer("lambda") < 0:
		return &pyFault{first.offset, "a condition cannot assign"}
	case first.text == "def" && (colon < 3 || tokens[1].text != pyName || tokens[2].text != "(" && tokens[2].text != "["):
		return &pyFault{first.offset, "a name or its parameters are missing"}
	case first.text == "from" && outer("import") < 0, first.text == "for" && outer("in") < 0:
		return &pyFault{offset: first.offset}
	}
	before := pyToken{text: ";"}
	for i, token := range append(slices.Clip(tokens), pyToken{text: ";", offset: tokens[len(tokens)-1].offset}) {
		isLast := i == len(tokens) && (before.text == ":" || before.text == ";")
		if !isLast && !mayFollow(before, token) && (i != 1 || !isSoft) {
			return &pyFault{offset: token.offset}
		}
		before = token
	}
	return nil
}

var (
	pyEndsValue   = setOf(`name number string ... ) ] }`)
	pyStartsValue = setOf(`name number string ... ( [ { + - ~ * ** not lambda await yield`)
	// pyNeverJoins are the tokens that cannot come straight after a value.
	pyNeverJoins      = setOf(`name number string ... { ~ lambda await yield`)
	pyStartsStatement = setOf(`assert break class continue def del elif except finally global nonlocal pass raise return try while with`)
	// pyAlsoAfter lists what else than a value may come after a token that is no value.
	pyAlsoAfter = map[string]map[string]bool{
		";": setOf(`@ if else for from import async`), ":": setOf(`: ] , from import`), ",": setOf(`) ] } ; = : in /`),
		"(": setOf(`)`), "[": setOf(`] :`), "{": setOf(`}`), "*": setOf(`, ;`), "/": setOf(`, ) :`), "not": setOf(`in`),
		"from": setOf(`.`), ".": setOf(`. import`), "async": setOf(`for`), "lambda": setOf(`:`), "yield": setOf(`; ) ] } , = from`),
		"return": setOf(`;`), "raise": setOf(`;`), "pass": setOf(`;`), "break": setOf(`;`), "continue": setOf(`;`),
		"else": setOf(`:`), "try": setOf(`:`), "except": setOf(`:`), "finally": setOf(`:`),
	}
	pyTakesNoValue = setOf(`pass break continue try finally`)
)

func mayFollow(before, next pyToken) bool {
	switch {
	case pyStartsStatement[next.text]:
		return next.inside == 0 && (before.text == ";" || before.text == ":")
	case pyEndsValue[before.text]:
		return !pyNeverJoins[next.text] || before.text == next.text && (next.text == pyString || next.text == "...") || before.text == "..." && next.text == pyName
	case before.text == ":" && before.inside != '[' && next.text != "from" && next.text != "import":
		return pyStartsValue[next.text]
	case before.text == ".":
		return next.text == pyName || next.text == "..." || pyAlsoAfter["."][next.text]
	}
	return pyStartsValue[next.text] && !pyTakesNoValue[before.text] || pyAlsoAfter[before.text][next.text]
}

// notPython matches the lines of a notebook that only IPython understands.
var notPython = regexp.MustCompile(`(?m)^\s*(?:\w+\s*=\s*)?[%!?]|\?\s*$|^\s*(?:pip|conda|cd|ls|cat)\b`)

// parseNotebook checks the JSON, and then each code cell of a Python notebook.
func parseNotebook(text []byte) *problem {
	if found := parseJSON(text); found != nil {
		return found
	}
	var notebook struct {
		Cells []struct {
			Type   string   `json:"cell_type"`
			Source []string `json:"source"`
		} `json:"cells"`
		Metadata struct {
			Kernel struct{ Language string } `json:"kernelspec"`
		} `json:"metadata"`
	}
	if json.Unmarshal(text, &notebook) != nil || notebook.Metadata.Kernel.Language != "python" {
		return nil
	}
	for i, cell := range notebook.Cells {
		source := []byte(strings.TrimLeft(strings.Join(cell.Source, ""), " "))
		if cell.Type != "code" || notPython.Match(source) {
			continue
		}
		if found := parsePython(plain(source)); found != nil {
			return &problem{found.line, fmt.Sprintf("that line of cell %d is not valid Python", i+1)}
		}
	}
	return nil
}

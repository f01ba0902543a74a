package secrets

import (
	"bytes"
	"slices"
)

// readTable reads the columns of a CSV file whose headings name a secret. Exports put a few other lines above those.
func (s *scanner) readTable() {
	const linesAbove = 4
	for line, start := 0, 0; line <= linesAbove && start < len(s.text); line++ {
		headings, _, _ := bytes.Cut(s.text[start:], []byte("\n"))
		separator := slices.MaxFunc([]byte(",;\t|"), func(a, b byte) int {
			return bytes.Count(headings, []byte{a}) - bytes.Count(headings, []byte{b})
		})
		if s.readColumns(stretch{start, len(s.text)}, separator) {
			return
		}
		// A line with several cells is the table's own first row, whatever it holds.
		if bytes.Count(headings, []byte{separator}) > 0 && !s.has(start, "sep=") && s.at(start) != '#' {
			return
		}
		start += len(headings) + 1
	}
}

// readMarkdownTable reads a table from the line of dashes under its headings.
func (s *scanner) readMarkdownTable(at int) {
	rule := s.skipBack(at, func(b byte) bool { return isOneOf(b, "|:- ") })
	if s.dialect != prose || at < s.tabled || s.at(rule-1) != '\n' || rule == 0 {
		return
	}
	table := stretch{s.skipBack(rule-1, withinLine), rule}
	for line := range bytes.Lines(s.text[rule:]) {
		if !bytes.Contains(line, []byte("|")) {
			break
		}
		table.end += len(line)
	}
	s.tabled = table.end
	s.readColumns(table, '|')
}

// readColumns reports whether a table's first row names a secret.
func (s *scanner) readColumns(table stretch, separator byte) bool {
	var columns []name
	isHeading, inQuotes := true, false
	column, start := 0, table.start
	for at := table.start; at <= table.end; at++ {
		b := s.at(at)
		inQuotes = inQuotes != (b == '"' && s.dialect != prose)
		if inQuotes || b != separator && b != '\n' {
			continue
		}
		cell := s.trimmed(stretch{start, at})
		if isHeading {
			words := wordsOf(s.text[cell.start:cell.end])
			columns = append(columns, name{words: words, demand: demandOf(words)})
		} else if column < len(columns) {
			s.take(value{stretch: cell}, columns[column], s.demandInCell())
		}
		column++
		start = at + 1
		if b != '\n' {
			continue
		}
		if isHeading && !slices.ContainsFunc(columns, func(n name) bool { return n.demand != never }) {
			return false
		}
		isHeading = false
		column = 0
	}
	return true
}

// demandInCell is higher in a document, whose tables more often describe secrets than hold them.
func (s *scanner) demandInCell() look {
	if s.dialect == prose {
		return mixed
	}
	return joinedWords
}

// trimmed leaves out the white space and the quotes around a cell.
func (s *scanner) trimmed(cell stretch) stretch {
	cell.start = min(s.skip(cell.start, isBlank), cell.end)
	cell.end = max(s.skipBack(cell.end, isSpace), cell.start)
	if cell.end-cell.start > 1 && isQuote(s.at(cell.start)) && s.at(cell.start) == s.at(cell.end-1) {
		return stretch{cell.start + 1, cell.end - 1}
	}
	return cell
}

// readParallel reads a list of values that goes with a list of names, and reports whether there is one:
// user, password = "app", "VALUE", or (user, password) VALUES ('app', 'VALUE').
func (s *scanner) readParallel(n name) bool {
	inList := func(b byte) bool { return isNameByte(b) || isOneOf(b, " \t,$\"`") }
	names := stretch{s.skipBack(n.start, inList), s.skip(n.end, inList)}
	position := bytes.Count(s.text[names.start:n.start], []byte(","))
	length := 1 + bytes.Count(s.text[names.start:names.end], []byte(","))
	at := names.end
	if isOneOf(s.at(names.start-1), "([") && isOneOf(s.at(at), ")]") {
		at = s.skip(at+1, isSpace)
	} else if s.at(names.start-1) != '\n' {
		return false
	}
	operator := s.operatorAt(at)
	switch {
	case s.has(at, "values"):
		at += len("values")
	case length > 1 && (operator == "=" || operator == ":=") && isBlank(s.at(at-1)):
		at += len(operator)
	default:
		return false
	}
	for isFirst := true; ; isFirst = false {
		starts, end := s.items(s.skip(at, isSpace))
		if len(starts) != length {
			return !isFirst
		}
		if v, ok := s.quoted(starts[position]); ok {
			s.take(v, n, joinedWords)
		}
		if !s.has(end, "),") {
			return true
		}
		at = end + len("),")
	}
}

// items returns where each item of a list starts, and where the list ends. It may stand in brackets.
func (s *scanner) items(at int) (starts []int, end int) {
	inBrackets := isOneOf(s.at(at), "([")
	if inBrackets {
		at = s.skip(at+1, isSpace)
	}
	starts = []int{at}
	for depth, limit := 0, s.reach(at); at < limit; at++ {
		if v, ok := s.quoted(at); ok {
			if v.rest != nil {
				v.after = v.rest(v.end) + 1
				limit = s.reach(v.after)
			}
			at = max(at, v.after-1)
			continue
		}
		switch b := s.text[at]; {
		case isOneOf(b, "([{"):
			depth++
		case depth == 0 && (isOneOf(b, ")]};") || b == '\n' && !inBrackets):
			return starts, at
		case isOneOf(b, ")]}"):
			depth--
		case depth == 0 && b == ',':
			starts = append(starts, s.skip(at+1, isSpace))
		}
	}
	return starts, at
}

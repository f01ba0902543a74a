package pathguard

import "bytes"

// AsStored returns content as git add would store it at a path, by the tree's
// text and eol attributes. Stored is the version that git has now, or nil.
func AsStored(tree Tree, name string, content, stored []byte) ([]byte, error) {
	a, err := attributesOf(tree, name)
	if err != nil {
		return nil, err
	}
	text := a.state("text")
	if text == "" {
		text = a.state("crlf") // its name before git 1.7.2
	}
	eol := a.state("eol")
	switch {
	case text == unset, text == "" && eol != "lf" && eol != "crlf":
		return content, nil
	case text == "auto" && (looksBinary(content) || bytes.Contains(stored, crlf) && !looksBinary(stored)):
		return content, nil
	}
	return bytes.ReplaceAll(content, crlf, []byte("\n")), nil
}

var crlf = []byte("\r\n")

// looksBinary is git's test for text=auto.
func looksBinary(content []byte) bool {
	const printablePerOther = 128
	printable, other := 0, 0
	for _, b := range bytes.TrimSuffix(content, []byte{0x1a}) {
		switch {
		case b == '\r' || b == '\n':
		case b == 0x7f || b < ' ' && bytes.IndexByte([]byte("\b\t\x1b\f"), b) < 0:
			other++
		default:
			printable++
		}
	}
	hasLoneCR := bytes.Count(content, []byte("\r")) > bytes.Count(content, crlf)
	return hasLoneCR || bytes.IndexByte(content, 0) >= 0 || printable/printablePerOther < other
}

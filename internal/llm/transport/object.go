package transport

import "encoding/json"

// Object is a JSON object whose unknown fields stay as they came.
type Object map[string]json.RawMessage

// Text returns a field that is a string, or else "".
func (o Object) Text(name string) string {
	var text string
	_ = json.Unmarshal(o[name], &text)
	return text
}

// JSON encodes a value that is made of strings, numbers and valid JSON, which cannot fail.
func JSON(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

// IsEmpty reports whether a field is missing or holds nothing.
func IsEmpty(value json.RawMessage) bool {
	switch string(value) {
	case "", "null", `""`, "[]", "{}", "false":
		return true
	}
	return false
}

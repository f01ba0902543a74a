package policy

import (
	"encoding/json"
	"strings"
)

// Lines is a list of short texts. In JSON it is a list, or one text with an entry a line.
type Lines []string

// UnmarshalJSON takes either form.
func (l *Lines) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*l = strings.Split(text, "\n")
		return nil
	}
	return json.Unmarshal(data, (*[]string)(l))
}

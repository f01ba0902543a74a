package policy

// ReadRules returns the lines about reading, of all levels in order. While they stay the same, so does what a model may see.
func (e Effective) ReadRules() (lines []string) {
	for _, level := range e.rules {
		for _, r := range level.rules {
			switch {
			case r.access != Read:
			case r.repository == "":
				lines = append(lines, r.text)
			default:
				lines = append(lines, "["+r.repository+"] "+r.text)
			}
		}
	}
	return lines
}

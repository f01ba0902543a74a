package gate

import (
	"errors"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// Ledger is what the gate counts. It is stored with each checkpoint.
type Ledger struct {
	Written limits.Budget `json:"written"`
	// Unmade holds, by repository, the paths whose edit a limit refused and that have not been changed since.
	Unmade map[string]map[string]bool `json:"unmade,omitempty"`
	Calls  int                        `json:"calls"`
	// Last is the latest call, which has been made Repeats times in a row.
	Last    string `json:"last,omitempty"`
	Repeats int    `json:"repeats,omitempty"`
	// Numbers holds the numbers of the placeholders in each edited file, by repository and path.
	Numbers map[string][]int `json:"numbers,omitempty"`
	// Moves lists every move, also one that was undone, so that receipts can follow a file.
	Moves []change.Move `json:"moves,omitempty"`
}

// NextTurn returns what still counts in a job's next turn.
func (l Ledger) NextTurn() Ledger { return Ledger{Written: l.Written, Unmade: l.Unmade} }

func (l *Ledger) setNumbers(key string, numbers []int) {
	if len(numbers) == 0 {
		delete(l.Numbers, key)
		return
	}
	if l.Numbers == nil {
		l.Numbers = map[string][]int{}
	}
	l.Numbers[key] = numbers
}

func (l *Ledger) recordMove(m change.Move) {
	l.Moves = append(l.Moves, m)
	l.Written.Set(m.Repository, m.To, l.Written[m.Repository][m.From])
	l.Written.Set(m.Repository, m.From, 0)
	delete(l.Unmade[m.Repository], m.From)
	delete(l.Unmade[m.Repository], m.To)
}

// noteUnmade remembers the paths if it was a limit that refused their edit. It returns err.
func (r *Repository) noteUnmade(err error, paths ...string) error {
	if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Cause != ByLimit {
		return err
	}
	l := r.gate.ledger
	if l.Unmade == nil {
		l.Unmade = map[string]map[string]bool{}
	}
	if l.Unmade[r.Name()] == nil {
		l.Unmade[r.Name()] = map[string]bool{}
	}
	for _, path := range paths {
		if len(l.Unmade[r.Name()]) < limits.UnmadeEdits {
			l.Unmade[r.Name()][path] = true
		}
	}
	return err
}

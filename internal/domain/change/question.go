package change

// QuestionKind says what a question is about.
type QuestionKind string

// The kinds of question.
const (
	AboutEdit   QuestionKind = "edit"
	AboutRead   QuestionKind = "read"
	AboutRepeat QuestionKind = "repeat"
	AboutPush   QuestionKind = "push"
)

// Question is what a waiting job needs a person to allow.
type Question struct {
	ID   string       `json:"id"`
	Kind QuestionKind `json:"kind"`
	Text string       `json:"text"`
	// Key sums up exactly what would happen. An answer counts for that key alone.
	Key string `json:"key"`
	// Repository and Files are what an edit would do.
	Repository string `json:"repository,omitempty"`
	Files      Files  `json:"files,omitempty"`
}

// Error lets a question travel up from a tool call like a refusal.
func (q *Question) Error() string { return q.Text }

// Wait ends a run with a question. One about the push holds every draft.
func (j *Job) Wait(q *Question) {
	j.State = Waiting
	j.Question = q
	for _, t := range j.Targets {
		if q.Kind == AboutPush && t.HasDraft() {
			t.Draft.HoldFor("This work was held for a yes before, and has not had one.")
		}
		if len(t.Leftovers) > 0 {
			j.LookSoon()
		}
	}
}

// WaitsToPush reports whether all that the job lacks is a yes to its push.
func (j *Job) WaitsToPush() bool { return j.State == Waiting && j.Question.Kind == AboutPush }

// Answer lets a waiting job go on. No to a push stops it, and its drafts stay held.
func (j *Job) Answer(allow bool) {
	if j.WaitsToPush() && !allow {
		j.Stop(nil)
		return
	}
	for _, t := range j.Targets {
		if j.WaitsToPush() && t.HasDraft() {
			t.Draft.release()
		}
	}
	if j.Answers == nil {
		j.Answers = map[string]bool{}
	}
	j.Answers[j.Question.Key] = allow
	j.Question = nil
	j.State = Queued
}

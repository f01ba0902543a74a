package notify

import (
	"context"
	"encoding/json"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
)

// eventData is a message's data. It holds no title, request, path or error's
// message, as any of those may be a model's words or quote a file.
type eventData struct {
	Project  string        `json:"project"`
	Job      *jobData      `json:"job,omitempty"`
	Campaign *campaignData `json:"campaign,omitempty"`
	// Repository and Commit are set on an event about one proposal.
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`
}

type jobData struct {
	ID           string       `json:"id"`
	URL          string       `json:"url"`
	State        change.State `json:"state"`
	User         string       `json:"user"`
	Repositories []string     `json:"repositories"`
	Fingerprint  string       `json:"fingerprint,omitempty"`
	ErrorCode    fault.Code   `json:"error_code,omitempty"`
}

type campaignData struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

func (s *Service) dataOf(j *change.Job) eventData {
	job := &jobData{ID: j.ID, URL: j.Link(s.PublicURL), State: j.State, User: j.Asker().Email, Fingerprint: j.Fingerprint()}
	for _, t := range j.Targets {
		job.Repositories = append(job.Repositories, t.Name())
	}
	if j.Error != nil && j.State != change.Closed {
		job.ErrorCode = j.Error.Code
	}
	return eventData{Project: j.Project, Job: job}
}

func newNotice(projectID, eventType, text string, data eventData) (store.Notice, error) {
	encoded, err := json.Marshal(data)
	notice := store.Notice{ProjectID: projectID, ID: "msg_" + org.NewID(), Type: eventType, At: store.Now(), Text: text, Data: encoded}
	if data.Job != nil {
		notice.Job = data.Job.ID
	}
	return notice, err
}

func enqueue(ctx context.Context, tx *store.Tx, projectID, eventType, text string, data eventData) error {
	notice, err := newNotice(projectID, eventType, text, data)
	if err != nil {
		return err
	}
	return tx.AddNotice(ctx, notice)
}

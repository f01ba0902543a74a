package hooks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/inbound"
	"flightroom/internal/store"
)

// Command is the task that acts on one comment, and replies to it.
type Command struct {
	ID     string `json:"id"`
	UserID string `json:"user_id"`
	// HostID and Login are those of the account that wrote it.
	HostID string `json:"host_id"`
	Login  string `json:"login"`
	// Repositories are the ids under which projects know the comment's repository.
	Repositories []string         `json:"repositories"`
	Thread       providers.Thread `json:"thread"`
	Request      string           `json:"request"`
}

// Kind implements store.Task.
func (Command) Kind() string { return "command" }

// take queues a comment if it is a linked user's command and is new, and says what it did.
func take(ctx context.Context, tx *store.Tx, c org.Connection, d inbound.Delivery, repositories []org.Repository) (outcome string, err error) {
	comment := d.Comment
	request, isCommand := comment.Request()
	if !isCommand {
		return "The comment does not start with " + providers.Command + ".", nil
	}
	account, err := linkOf(ctx, tx.Queries, c, comment.Author)
	if fault.Is(err, fault.NotFound) {
		return fmt.Sprintf("Nobody has linked the account %s, so its comment starts nothing.", safetext.Line(comment.Author.Login, limits.NameCharacters)), nil
	}
	if err != nil {
		return "", err
	}
	if comment.Path != "" && request != "" {
		request += fmt.Sprintf("\n\nThis is about %s, line %d.", safetext.Line(comment.Path, limits.PathBytes), comment.Line)
	}
	command := Command{
		// Two connections to one host may both deliver it, so the id names neither.
		ID:     strings.ToLower(account.Origin + " " + d.Repository + " " + comment.ID),
		UserID: account.UserID, HostID: account.HostID, Login: account.Login, Thread: comment.Thread,
		// One character past the limit is kept, for the request to be refused by.
		Request: safetext.Cut(secrets.Mask(request), limits.RequestCharacters+1),
	}
	for _, r := range repositories {
		command.Repositories = append(command.Repositories, r.ID)
	}
	isNew, err := tx.TakeComment(ctx, command.ID)
	if err != nil || !isNew {
		return "The comment has been delivered before.", err
	}
	return "The comment of " + account.Login + " is being acted on.", tx.Enqueue(ctx, command)
}

func linkOf(ctx context.Context, q store.Queries, c org.Connection, author providers.Identity) (org.HostAccount, error) {
	if author.ID == "" {
		return q.HostAccountByLogin(ctx, c.ID, author.Login)
	}
	return q.HostAccountByID(ctx, c.ID, author.ID)
}

// errOurOwn is a comment of the connection's account, which other programs may share.
var errOurOwn = errors.New("the comment is the connection's own")

// Act is the handler of a Command. However often it runs, there is at most one turn and one reply.
func (s *Service) Act(ctx context.Context, c Command, try int) (time.Duration, error) {
	comment, err := s.DB.HookComment(ctx, c.ID)
	if err != nil || comment.Answered {
		return store.Done, err
	}
	repositories, err := s.open(ctx, c.Repositories)
	if err != nil || len(repositories) == 0 {
		return store.Done, err
	}
	job := &change.Job{ID: comment.JobID}
	if job.ID == "" {
		job, err = s.start(ctx, c, repositories)
	}
	refusal, refused := fault.As(err)
	switch {
	case errors.Is(err, errOurOwn):
		return store.Done, nil
	case err == nil:
		return s.reply(ctx, c, try, repositories[0], "Flightroom is working on it: "+job.Link(s.PublicURL))
	case !refused:
		return 0, err
	case refusal.Code == fault.HostUnreachable && try < limits.CommentTries:
		return max(limits.CommentPause, refusal.RetryAfter), nil
	}
	return s.reply(ctx, c, try, repositories[0], strings.TrimSpace("Flightroom started nothing. "+s.public(ctx, c, refusal)+" "+refusal.URL))
}

// public words a refusal for a page that anybody may be able to read.
func (s *Service) public(ctx context.Context, c Command, refusal *fault.Error) string {
	user, err := s.DB.User(ctx, c.UserID)
	if err != nil {
		return "Ask in Flightroom's console to see why."
	}
	return strings.ReplaceAll(refusal.Message, user.Email, "the comment's author")
}

// open leaves out the repositories that have been removed since the comment came.
func (s *Service) open(ctx context.Context, ids []string) (repositories []*hostrepo.Remote, err error) {
	for _, id := range ids {
		repository, err := s.Remotes.Of(ctx, change.Target{RepositoryID: id})
		if hostrepo.IsRemoved(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		repositories = append(repositories, repository)
	}
	return repositories, nil
}

// reply goes on record before it leaves. It is sent again only if the host certainly did not take it.
func (s *Service) reply(ctx context.Context, c Command, try int, repository *hostrepo.Remote, text string) (time.Duration, error) {
	mark := func(answered bool) error {
		return s.DB.Write(context.WithoutCancel(ctx), func(ctx context.Context, tx *store.Tx) error { return tx.SetCommentAnswered(ctx, c.ID, answered) })
	}
	if err := mark(true); err != nil {
		return 0, err
	}
	failure := repository.Forge.Reply(ctx, repository.URL, c.Thread, text)
	if wait, later := providers.ComeBack(failure); later && try < limits.CommentTries {
		return max(wait, limits.CommentPause), mark(false)
	}
	if failure == nil {
		return store.Done, nil
	}
	s.Log.Warn("comment_not_answered", "repository", repository.Name, "error", failure)
	return store.Done, s.DB.Write(context.WithoutCancel(ctx), func(ctx context.Context, tx *store.Tx) error {
		return tx.NoteHookDelivery(ctx, repository.ConnectionID, "comment", "The reply to a comment could not be sent. "+failure.Error())
	})
}

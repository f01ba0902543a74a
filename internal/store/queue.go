package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"flightroom/internal/limits"
)

const queueTopic = "queue"

// dispatch asks some worker to start a project's next job. It names no job,
// because the job rows are the truth: one too many finds nothing and ends.
type dispatch struct {
	ProjectID string `json:"project_id"`
}

func (dispatch) Kind() string { return "dispatch" }

// Dispatch has a worker, on any replica, look at the project's queue after the commit.
func (tx *Tx) Dispatch(ctx context.Context, projectID string) error {
	tx.wake(queueTopic)
	// Leases, not River's retries, bring back a job whose worker died.
	if _, err := tx.db.queue.InsertTx(ctx, tx.tx, dispatch{projectID}, &river.InsertOpts{MaxAttempts: 1}); err != nil {
		return fmt.Errorf("queue the job: %w", err)
	}
	return nil
}

// Work calls start for each dispatch until ctx is done, then waits for those calls to return.
func (db *DB) Work(ctx context.Context, start func(projectID string) error) error {
	const longest = 24 * time.Hour
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[dispatch]) error {
		return start(job.Args.ProjectID)
	}))
	client, err := river.NewClient(db.queueDriver(), &river.Config{
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: limits.RunningPerReplica}},
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           2 * time.Second,
		JobTimeout:                  longest,
		RescueStuckJobsAfter:        longest + time.Hour,
		CompletedJobRetentionPeriod: time.Hour,
		Logger:                      db.queueLog(),
	})
	if err != nil {
		return fmt.Errorf("create the workers: %w", err)
	}
	running := context.WithoutCancel(ctx)
	if err := client.Start(running); err != nil {
		return fmt.Errorf("start the workers: %w", err)
	}
	<-ctx.Done()
	return client.Stop(running)
}

func (db *DB) queueDriver() riverdriver.Driver[*sql.Tx] {
	if db.postgres != nil {
		return wokenDriver{riverdatabasesql.New(db.writers), db}
	}
	return wokenDriver{riversqlite.New(db.writers), db}
}

// wokenDriver lets River hear of new work through Watch. Its own SQLite
// listener polls every 50 ms, which is half of a small job's time.
type wokenDriver struct {
	riverdriver.Driver[*sql.Tx]
	db *DB
}

func (wokenDriver) SupportsListener() bool     { return true }
func (wokenDriver) SupportsListenNotify() bool { return false }

func (d wokenDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return &queueListener{db: d.db, schema: params.Schema, stop: func() {}}
}

type queueListener struct {
	db     *DB
	schema string
	woken  <-chan struct{}
	stop   func()
}

func (l *queueListener) Connect(context.Context) error {
	l.woken, l.stop = l.db.Watch(queueTopic)
	return nil
}

func (l *queueListener) Close(context.Context) error {
	l.stop()
	return nil
}

func (l *queueListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l.woken:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + river.QueueDefault + `"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *queueListener) Schema() string                       { return l.schema }
func (*queueListener) Listen(context.Context, string) error   { return nil }
func (*queueListener) Unlisten(context.Context, string) error { return nil }
func (*queueListener) Ping(context.Context) error             { return nil }
func (*queueListener) SetAfterConnectExec(string)             {}

// queueLog keeps River's routine messages out of the log.
func (db *DB) queueLog() *slog.Logger { return slog.New(warningsOnly{db.log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

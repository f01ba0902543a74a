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

// dispatcher holds its slot for a whole run, and so is never taken for stuck.
type dispatcher struct {
	river.WorkerDefaults[dispatch]
	start func(projectID string) error
}

func (d *dispatcher) Work(_ context.Context, job *river.Job[dispatch]) error {
	return d.start(job.Args.ProjectID)
}

func (*dispatcher) Timeout(*river.Job[dispatch]) time.Duration { return 24 * time.Hour }

// Work calls start for each dispatch, and the handlers for their tasks, until ctx is done. It then waits for those calls to return.
func (db *DB) Work(ctx context.Context, start func(projectID string) error) error {
	db.working = ctx
	river.AddWorker(db.workers, &dispatcher{start: start})
	client, err := river.NewClient(db.queueDriver(), &river.Config{
		Workers: db.workers,
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: limits.RunningPerReplica, FetchPollInterval: 2 * time.Second},
			// Nothing announces that a task's wait is over.
			tasksQueue: {MaxWorkers: limits.TasksAtOnce, FetchCooldown: 50 * time.Millisecond, FetchPollInterval: 500 * time.Millisecond},
		},
		FetchCooldown:               river.FetchCooldownMin,
		JobTimeout:                  limits.TaskTime,
		RescueStuckJobsAfter:        limits.TaskRescue,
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
	return &queueListener{db: d.db, schema: params.Schema}
}

type queueListener struct {
	db     *DB
	schema string
	// dispatched and enqueued receive after a commit that added to their queue.
	dispatched, enqueued <-chan struct{}
	stops                []func()
}

func (l *queueListener) Connect(context.Context) error {
	l.dispatched = l.watch(queueTopic)
	l.enqueued = l.watch(tasksQueue)
	return nil
}

func (l *queueListener) watch(topic string) <-chan struct{} {
	woken, stop := l.db.Watch(topic)
	l.stops = append(l.stops, stop)
	return woken
}

func (l *queueListener) Close(context.Context) error {
	for _, stop := range l.stops {
		stop()
	}
	l.stops = nil
	return nil
}

func (l *queueListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	queue := river.QueueDefault
	select {
	case <-l.dispatched:
	case <-l.enqueued:
		queue = tasksQueue
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + queue + `"}`}, nil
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

package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/riverqueue/river"
)

// tasksQueue keeps short work apart from dispatches, each of which holds its slot for a whole run.
const tasksQueue = "tasks"

// Task is a piece of background work. Its JSON form is stored under its kind.
type Task interface{ Kind() string }

// Look is the task that follows one job on its hosts. It is outdated once the job's Watch has passed its own.
type Look struct {
	Job   string `json:"job"`
	Watch int    `json:"watch"`
}

// Kind implements Task.
func (Look) Kind() string { return "look" }

// Enqueue has a task done, on any replica, if the transaction commits.
func (tx *Tx) Enqueue(ctx context.Context, task Task) error {
	// Only a worker's death uses up an attempt.
	const attempts = 1000
	tx.wake(tasksQueue)
	if _, err := tx.db.queue.InsertTx(ctx, tx.tx, task, &river.InsertOpts{Queue: tasksQueue, MaxAttempts: attempts}); err != nil {
		return fmt.Errorf("queue the task: %w", err)
	}
	return nil
}

// Done is what a Handler returns for a task that needs no further try.
const Done time.Duration = 0

// Handler makes one try at a task, counted from 1, and returns how long to wait
// before the next. A waiting task holds no slot. After an error it is tried again soon.
type Handler[T Task] func(ctx context.Context, task T, try int) (time.Duration, error)

// Handle names the handler for one kind of task. Call it before Work.
func Handle[T Task](db *DB, handle Handler[T]) {
	river.AddWorker(db.workers, &taskWorker[T]{db: db, handle: handle})
}

type taskWorker[T Task] struct {
	river.WorkerDefaults[T]
	db     *DB
	handle Handler[T]
}

const afterError = 3 * time.Second

func (w *taskWorker[T]) Work(ctx context.Context, job *river.Job[T]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.db.working, cancel)()
	var counted struct {
		Snoozes int `json:"snoozes"`
	}
	if err := json.Unmarshal(job.Metadata, &counted); err != nil {
		return err
	}
	wait, err := w.handle(ctx, job.Args, counted.Snoozes+1)
	switch {
	case err != nil && w.db.working.Err() != nil:
		return river.JobSnooze(0) // for another replica, or the next start
	case err != nil:
		w.db.log.Error("task_failed", "task", job.Kind, "error", err)
		return river.JobSnooze(afterError)
	case wait != Done:
		return river.JobSnooze(wait)
	}
	return nil
}

// NextRetry is asked about a task whose worker died.
func (*taskWorker[T]) NextRetry(*river.Job[T]) time.Time { return time.Now().Add(time.Second) }

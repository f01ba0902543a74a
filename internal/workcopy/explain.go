package workcopy

import (
	"errors"
	"io/fs"
	"math"
	"syscall"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/packstore"
)

// explain turns what went wrong into what the caller is told.
func (v *session) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case v.caller.Err() != nil:
		return v.caller.Err()
	case v.slot.alive.Err() != nil:
		return unreachable("removed", "The download was stopped, because the repository was removed or the server is shutting down.")
	}
	return v.cache.explain(err)
}

func (c *Cache) explain(err error) error {
	switch cause := diskError(err); {
	case errors.Is(err, packstore.ErrFull):
		return fault.New(fault.RepositoryTooLarge, "The repository's download is larger than the limit of %s MB. An administrator can raise REPOSITORIES_MAX_SIZE_MB.",
			safetext.Number(math.Round(100*float64(c.options.MaxCloneBytes)/limits.MiB)/100))
	case errors.Is(err, packstore.ErrBroken):
		return unreachable("malformed", "The host sent a damaged or incomplete download. Try again; if it goes on, run git fsck on the repository.")
	case errors.Is(err, packstore.ErrDamaged):
		return unreachable("cache_damaged", "The server's copy of the repository was damaged while in use. Try again, and it will be downloaded afresh.")
	case errors.Is(err, errNoRoom):
		return unreachable("disk_full", "The clones in use need more than the %d MB that the server allows for all of them. Try again when other jobs have finished, or ask an administrator to raise that limit.",
			c.options.MaxTotalBytes/limits.MiB)
	case cause != nil:
		c.options.Log.Error("clone_folder_failed", "error", err)
		if errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT) || errors.Is(cause, syscall.EFBIG) {
			return unreachable("disk_full", "The server's disk has no room for the repository. An administrator can free some space in REPOSITORIES_FOLDER.")
		}
		return unreachable("disk_error", "The server cannot use its folder for clones (%v). An administrator can check REPOSITORIES_FOLDER.", cause)
	}
	return err
}

// Damage returns an error if any read of the copy's clone has met damage.
func (c *Copy) Damage() error {
	if c.store.Damaged() {
		return c.cache.explain(packstore.ErrDamaged)
	}
	return nil
}

// IsDamage reports whether an error is the clone's own fault, which a fresh one would not have.
func IsDamage(err error) bool {
	f, ok := fault.As(err)
	return ok && (f.Reason == "cache_damaged" || f.Reason == "disk_error")
}

// diskError returns the cause of a failed file operation, without the path.
func diskError(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return nil
}

func unreachable(reason, format string, args ...any) error {
	return fault.New(fault.RepositoryUnreachable, format, args...).Because(reason)
}

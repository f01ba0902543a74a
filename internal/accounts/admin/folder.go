package admin

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/pathguard"
	"flightroom/internal/providers"
	"flightroom/internal/workcopy"
)

// folderFor returns the folder that the fields ask for. A form sends the folder
// that it showed, so only a changed one wins over the address of a folder's page.
func (s *Service) folderFor(ctx context.Context, r org.Repository, f RepositoryFields, account providers.Account, branches []string) (string, error) {
	typed := r.Folder
	set(&typed, f.Folder)
	typed = safetext.Trim(typed)
	fromURL := typed == r.Folder && f.URL != nil
	switch {
	case fromURL:
		typed = cmp.Or(providers.PastedFolder(account, *f.URL, branches), typed)
	case strings.Contains(typed, "://"):
		address, err := providers.CleanRepositoryURL(account, typed)
		typed = providers.PastedFolder(account, typed, branches)
		if err != nil || !strings.EqualFold(address.CloneURL, r.URL) || typed == "" {
			return "", fault.New(fault.Invalid, "That address shows no folder of %s. Give a path such as services/billing, or nothing for the whole repository.", r.URL)
		}
	}
	folder, err := pathguard.Clean(strings.TrimLeft(typed, "/"))
	if err != nil {
		return "", fault.New(fault.Invalid, "That cannot be a folder of the repository: %v.", err)
	}
	if folder == "" || folder == r.Folder || len(branches) == 0 {
		return folder, nil
	}
	found, err := s.lookUp(ctx, r, folder)
	switch {
	case err != nil:
		return "", err
	case found.Mode == change.Folder && found.Path != folder:
		return "", fault.New(fault.Invalid, "%s has no folder %s. Paths are exact, and there is %s.", r.Name, folder, found.Path)
	case found.Mode == change.Folder || found.Path == "":
		return folder, nil // a job may be the first to write there
	case fromURL:
		return r.Folder, nil // it was the page of a file
	}
	return "", fault.New(fault.Invalid, "%s is not a folder in %s.", found.Path, r.Name)
}

// lookUp finds a path on the repository's base branch, as it is spelled or else in another letter case.
// The entry has no path if there is none.
func (s *Service) lookUp(ctx context.Context, r org.Repository, wanted string) (change.Entry, error) {
	repository, err := s.Remotes.Open(ctx, r)
	if err != nil {
		return change.Entry{}, err
	}
	work, err := repository.Fetch(ctx, r.BaseBranch)
	if errors.Is(err, workcopy.ErrNoBranch) {
		return change.Entry{}, nil
	}
	if err != nil {
		return change.Entry{}, err
	}
	defer work.Close()
	found := change.Entry{Mode: change.Folder}
	for name := range strings.SplitSeq(wanted, "/") {
		if found.Mode != change.Folder {
			break
		}
		children, err := work.Children(found.Path)
		if err != nil {
			return change.Entry{}, err
		}
		i := slices.IndexFunc(children, func(e change.Entry) bool { return path.Base(e.Path) == name })
		if i < 0 {
			i = slices.IndexFunc(children, func(e change.Entry) bool { return strings.EqualFold(path.Base(e.Path), name) })
		}
		if i < 0 {
			return change.Entry{}, nil
		}
		found = children[i]
	}
	return found, nil
}

package admin

import (
	"strings"

	"flightroom/internal/fault"
	"flightroom/internal/org"
	"flightroom/internal/pathguard"
	"flightroom/internal/plain"
	"flightroom/internal/providers"
)

// folder returns the folder that the fields ask for. A form sends the folder
// that it showed, so only a changed one wins over the address of a folder's page.
func (f RepositoryFields) folder(account providers.Account, r org.Repository, branches []string) (string, error) {
	typed := r.Folder
	set(&typed, f.Folder)
	typed = plain.Trim(typed)
	switch {
	case strings.Contains(typed, "://"):
		address, err := providers.CleanRepositoryURL(account, typed)
		if err != nil || !strings.EqualFold(address.CloneURL, r.URL) {
			return "", fault.New(fault.Invalid, "The folder's address is not one of %s. Give a path such as services/billing.", r.URL)
		}
		typed = providers.PastedFolder(account, typed, branches)
		if typed == "" {
			return "", fault.New(fault.Invalid, "That address shows no folder. Give a path such as services/billing, or nothing for the whole repository.")
		}
	case typed == r.Folder && f.URL != nil:
		if shown := providers.PastedFolder(account, *f.URL, branches); shown != "" {
			typed = shown
		}
	}
	folder, err := pathguard.Clean(strings.TrimLeft(typed, "/"))
	if err != nil {
		return "", fault.New(fault.Invalid, "That cannot be a folder of the repository: %v.", err)
	}
	return folder, nil
}

package checkout

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

func readRemotes(gitFolder, home, branch string) ([]Remote, error) {
	settings, err := readConfig(filepath.Join(gitFolder, "config"))
	if err != nil {
		return nil, err
	}
	tracking := settings.Section("branch").Subsection(branch)
	spelling := readSpelling(settings, home)
	var remotes []Remote
	for _, section := range settings.Section("remote").Subsections {
		// Git fetches from the first of several addresses.
		remote := Remote{Name: section.Name, URL: spelling.expand(cmp.Or(section.OptionAll("url")...))}
		upstream := ""
		if tracking.Option("remote") == remote.Name {
			upstream = strings.TrimPrefix(tracking.Option("merge"), "refs/heads/")
		}
		if err := remote.compare(gitFolder, branch, upstream); err != nil {
			return nil, err
		}
		if remote.URL != "" {
			remotes = append(remotes, remote)
		}
	}
	rank := map[string]int{"origin": 2, "upstream": 1}
	rank[tracking.Option("remote")] = 3
	slices.SortStableFunc(remotes, func(a, b Remote) int { return rank[b.Name] - rank[a.Name] })
	return remotes, nil
}

// compare finds the local branch on the remote. Its own name comes before its upstream,
// which is often only the branch that it was started from.
func (r *Remote) compare(gitFolder, branch, upstream string) error {
	if branch == "" {
		return nil
	}
	ours, err := tip(gitFolder, "refs/heads/"+branch)
	if err != nil {
		return err
	}
	for _, name := range []string{branch, upstream} {
		theirs, err := tip(gitFolder, "refs/remotes/"+r.Name+"/"+name)
		if err != nil {
			return err
		}
		if theirs != "" {
			r.Branch = name
			r.Differs = theirs != ours
			return nil
		}
	}
	r.Branch = upstream // a clone of a single branch keeps no record of the others
	return nil
}

func readConfig(path string) (*config.Config, error) {
	settings := config.New()
	text, err := readText(path)
	if err != nil {
		return settings, err
	}
	if config.NewDecoder(strings.NewReader(text+"\n")).Decode(settings) != nil {
		return settings, fmt.Errorf("%s does not parse", path) // the parser's words may quote a credential
	}
	return settings, nil
}

// spelling holds the user's abbreviations for addresses.
type spelling struct {
	// insteadOf maps the start of an address to what git puts in its place.
	insteadOf map[string]string
	// sshHosts maps an alias to its host.
	sshHosts map[string]string
}

// readSpelling does without a file of the user's that it cannot read. An address that needed it then matches no repository.
func readSpelling(own *config.Config, home string) spelling {
	s := spelling{insteadOf: map[string]string{}, sshHosts: map[string]string{}}
	all := []*config.Config{own}
	if home != "" {
		for _, name := range []string{".gitconfig", ".config/git/config"} {
			settings, _ := readConfig(filepath.Join(home, name))
			all = append(all, settings)
		}
		text, _ := readText(filepath.Join(home, ".ssh", "config"))
		s.readSSHHosts(text)
	}
	for _, settings := range slices.Backward(all) {
		for _, section := range settings.Section("url").Subsections {
			for _, short := range section.OptionAll("insteadOf") {
				s.insteadOf[short] = section.Name
			}
		}
	}
	return s
}

func (s spelling) readSSHHosts(text string) {
	var aliases []string
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.Replace(line, "=", " ", 1))
		if len(words) < 2 {
			continue
		}
		switch strings.ToLower(words[0]) {
		case "host":
			aliases = words[1:]
		case "match":
			aliases = nil
		case "hostname":
			for _, alias := range aliases {
				s.sshHosts[alias] = cmp.Or(s.sshHosts[alias], strings.ReplaceAll(words[1], "%h", alias))
			}
		}
	}
}

var (
	credential = regexp.MustCompile(`^(\w[\w+]*://)[^/]*@`)
	sshHost    = regexp.MustCompile(`^(ssh://|[^/:@]*@|)([^/:@]+)([:/].*)$`)
)

func (s spelling) expand(address string) string {
	longest := ""
	for short := range s.insteadOf {
		if strings.HasPrefix(address, short) && len(short) > len(longest) {
			longest = short
		}
	}
	if longest != "" {
		address = s.insteadOf[longest] + address[len(longest):]
	}
	address = credential.ReplaceAllString(address, "$1")
	if parts := sshHost.FindStringSubmatch(address); parts != nil && s.sshHosts[parts[2]] != "" {
		return parts[1] + s.sshHosts[parts[2]] + parts[3]
	}
	return address
}

package workcopy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/smarthttp"
)

// Logged is a commit as git log shows it. Its text is untrusted.
type Logged struct {
	ID                string
	Parents           []string
	Author, Committer Person
	Subject, Message  string
	At                time.Time
}

// Log describes the copy's commit.
func (c *Copy) Log() (Logged, error) {
	content, err := c.store.Read(c.store.Commit(c.head), nil)
	if err != nil {
		return Logged{}, c.cache.explain(err)
	}
	raw := &plumbing.MemoryObject{}
	raw.SetType(plumbing.CommitObject)
	_, _ = raw.Write(content) // Writing to memory cannot fail.
	var commit object.Commit
	if err := commit.Decode(raw); err != nil {
		return Logged{}, unreachable("malformed", "The commit %.10s cannot be read. Run git fsck on the repository.", c.Head())
	}
	subject, _, _ := strings.Cut(commit.Message, "\n")
	logged := Logged{
		ID: c.Head(), Subject: subject, Message: commit.Message, At: commit.Author.When,
		Author: Person{Name: commit.Author.Name, Email: commit.Author.Email}, Committer: Person{Name: commit.Committer.Name, Email: commit.Committer.Email},
	}
	for _, parent := range commit.ParentHashes {
		logged.Parents = append(logged.Parents, parent.String())
	}
	return logged, nil
}

// Ancestry is a question about history, which a clone does not have.
type Ancestry struct {
	// Tip is a commit that one of the host's branches reaches.
	Tip string
	// Commits may or may not lie under it.
	Commits []string
	// Floor is older than any of them. Once it is found, the search need go no deeper.
	Floor string
}

// Under returns those of the commits that are Tip or lie in its history. It
// fails if the host does not say: silence is never a no.
func (c *Cache) Under(ctx context.Context, remote Remote, a Ancestry) ([]string, error) {
	host, err := c.client(remote)
	if err != nil {
		return nil, err
	}
	refs, err := host.Refs(ctx, smarthttp.UploadPack)
	if err != nil {
		return nil, err
	}
	asked := append(slices.Clone(a.Commits), a.Floor)
	var found []string
	for _, depth := range []int{limits.RecentHistory, limits.WholeHistory} {
		found, err = host.Under(ctx, refs, a.Tip, asked, depth)
		if errors.Is(err, smarthttp.ErrNoShallow) {
			found, err = c.walkDown(ctx, remote, a)
			break
		}
		if err != nil || len(found) == len(asked) || slices.Contains(found, a.Floor) {
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(a.Commits), func(id string) bool { return !slices.Contains(found, id) }), err
}

// walkDown lists the commits from Tip down to Floor one by one, for a host that serves no shallow clones.
func (c *Cache) walkDown(ctx context.Context, remote Remote, a Ancestry) ([]string, error) {
	seen := []string{a.Tip}
	for i := 0; i < len(seen); i++ {
		if i == limits.RecentHistory {
			return nil, unreachable("no_history", "The host serves no shallow clones, and the branch has moved too far to search without them.")
		}
		if seen[i] == a.Floor {
			continue
		}
		logged, err := c.log(ctx, remote, seen[i])
		if err != nil {
			return nil, err
		}
		for _, parent := range logged.Parents {
			if !slices.Contains(seen, parent) {
				seen = append(seen, parent)
			}
		}
	}
	return seen, nil
}

func (c *Cache) log(ctx context.Context, remote Remote, commit string) (Logged, error) {
	work, err := c.At(ctx, remote, commit)
	if err != nil {
		return Logged{}, err
	}
	defer work.Close()
	return work.Log()
}

// Fork finds where a branch leaves its base: their merge base, as git would name
// it. It also returns the branch's commits that the base lacks, newest first.
// Known is where the branch once left the base; people move that by merging or rebasing.
func (c *Cache) Fork(ctx context.Context, remote Remote, branchTip, baseTip, known string) (fork string, own []Logged, err error) {
	var shared []string
	seen := map[string]bool{branchTip: true}
	for level := []string{branchTip}; len(level) > 0; {
		inBase, err := c.Under(ctx, remote, Ancestry{Tip: baseTip, Commits: level, Floor: known})
		if err != nil {
			return "", nil, err
		}
		shared = append(shared, inBase...)
		var next []string
		for _, id := range level {
			if slices.Contains(inBase, id) {
				continue
			}
			logged, err := c.log(ctx, remote, id)
			if errors.Is(err, ErrCommitGone) {
				return "", nil, noFork("the host does not serve the branch's history")
			}
			if err != nil {
				return "", nil, err
			}
			own = append(own, logged)
			for _, parent := range logged.Parents {
				if !seen[parent] {
					seen[parent] = true
					next = append(next, parent)
				}
			}
		}
		if len(own) > limits.BranchCommits {
			return "", nil, noFork("the branch has too many commits that the base lacks")
		}
		level = next
	}
	fork, err = c.newest(ctx, remote, shared, known)
	return fork, own, err
}

// newest returns the one commit that has all the others in its history.
func (c *Cache) newest(ctx context.Context, remote Remote, commits []string, floor string) (string, error) {
	if len(commits) == 1 {
		return commits[0], nil
	}
	for _, id := range commits {
		under, err := c.Under(ctx, remote, Ancestry{Tip: id, Commits: commits, Floor: floor})
		if err != nil || len(under) == len(commits) {
			return id, err
		}
	}
	return "", noFork("the two have no single merge base")
}

func noFork(why string) error {
	return fault.New(fault.BranchChanged, "Flightroom cannot tell where the branch leaves its base, as %s. Go on with it by pull request, or with git.", why).Because("no_merge_base")
}

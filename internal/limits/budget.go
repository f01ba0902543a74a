package limits

import "fmt"

// Budget is the text that a model has supplied to a job, in bytes, by repository and path.
type Budget map[string]map[string]int

// Check reports whether some files of a repository may take the given counts.
func (b Budget) Check(repository string, counts map[string]int) error {
	inRepository, elsewhere := 0, 0
	for _, count := range counts {
		inRepository += count
	}
	for name, files := range b {
		for path, used := range files {
			if name != repository {
				elsewhere += used
			} else if _, replaced := counts[path]; !replaced {
				inRepository += used
			}
		}
	}
	inJob := inRepository + elsewhere
	switch {
	case inRepository > ContentPerRepo:
		return fmt.Errorf("that would make %d bytes written in this repository, past the limit of %d KiB", inRepository, ContentPerRepo/KiB)
	case inJob > ContentPerJob:
		return fmt.Errorf("that would make %d bytes written in this job, past the limit of %d MiB", inJob, ContentPerJob/MiB)
	}
	return nil
}

// Set replaces a file's count.
func (b Budget) Set(repository, path string, size int) {
	if b[repository] == nil {
		b[repository] = map[string]int{}
	}
	b[repository][path] = size
}

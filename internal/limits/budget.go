package limits

import "fmt"

// Budget is the text that a model has supplied to a job, in bytes, by repository and path.
type Budget map[string]map[string]int

// Check reports whether a file's count may become size.
func (b Budget) Check(repository, path string, size int) error {
	inRepository, inJob := size, size
	for name, files := range b {
		for other, used := range files {
			if name != repository {
				inJob += used
			} else if other != path {
				inRepository, inJob = inRepository+used, inJob+used
			}
		}
	}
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

package limits

// Lists of jobs.
const (
	// NeedsMePages is how many of the largest pages are looked through for one page of what needs a person.
	NeedsMePages = 10
	// NeedsMeShown is how many of those jobs head a project's page.
	NeedsMeShown = 10
	// SearchCharacters bounds what is typed into a search.
	SearchCharacters = 200
)

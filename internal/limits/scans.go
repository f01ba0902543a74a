package limits

import "time"

// Looking for secrets.
const (
	// SecretStretch is how many bytes an open-ended part of a rule, such as the
	// arguments between curl and its -H, is followed for. An unbroken token is
	// followed to its end.
	SecretStretch = KiB
	// SecretReach is how far from a name its value is looked for, and how much
	// of a value is judged. One that is a secret is masked to its end.
	SecretReach = 320
	// PrivateKeyBytes is how far a private key's END line may be from its BEGIN line.
	PrivateKeyBytes = 64 * KiB
)

// Syntax checks. Past any of these, a file is not checked.
const (
	SyntaxBytes = MiB
	// SyntaxScriptBytes holds for JavaScript, TypeScript, shell and HCL, whose parsers recurse
	// without a limit, on up to 2 KiB of stack for each byte. A Go program dies at 1 GB.
	SyntaxScriptBytes = 128 * KiB
	// SyntaxTOMLKeys holds because the TOML parser compares each key with its siblings.
	SyntaxTOMLKeys = 10000
	SyntaxDepth    = 200
	// SyntaxOperators and SyntaxGuesses hold for one statement of a script.
	SyntaxOperators = 2000
	SyntaxGuesses   = 10
	// SyntaxTime is how long a script's parser is waited for.
	SyntaxTime = 2 * time.Second
)

// Warnings about what a change leaves behind.
const (
	// RemovedNames is how many removed declarations are looked for.
	RemovedNames = 300
	// WarningsPerKind is how many warnings of one kind a repository gets, and PlacesPerWarning how many places one names.
	WarningsPerKind  = 10
	PlacesPerWarning = 5
)

// ManifestBytes is the largest manifest whose keys are compared. Any change to a larger one is risky.
const ManifestBytes = 128 * KiB

// The Actions workflows that are read of one commit. One past either limit counts as having secrets.
const (
	Workflows     = 500
	WorkflowBytes = 256 * KiB
)

// CIFilesNamed is how many CI files a question names for one repository.
const CIFilesNamed = 5

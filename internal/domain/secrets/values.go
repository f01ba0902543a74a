package secrets

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// look is how much a value resembles a secret. Each name, and each way of
// standing beside one, demands a look: the vaguer it is, the more.
type look int

const (
	// harmless is a reference, a placeholder, a label, a path or an address.
	harmless look = iota
	// joinedWords could be a variable's name: blue_harbor.
	joinedWords
	// plainWords could not: swordfish, blue-harbor.
	plainWords
	// mixed has digits or signs among its letters: Summer2024!
	mixed
	// generated is long, and spells nothing.
	generated
	// never is a demand that no value meets.
	never
)

var (
	// interpolation matches what templates and shells put a value in place of.
	interpolation = regexp.MustCompile(`\$\{[^}]*\}|\$\([^)]*\)|\$?\{\{.*?\}\}|[#%@]\{[^}]*\}|\{%.*?%\}|<[%?].*?[%?]>|\(\(.*?\)\)|\\\([\w.]+\)|` +
		`\{[\w.\[\]'"()]*\}|<[\w .:/|-]+>|%\(\w+\)s?|%[A-Za-z_]\w+%|@[\w.]+@|__\w+__|\$[A-Z_][A-Z0-9_]{2,}\b|%[sdvq]\b|` +
		`^(?:\$\{|\$\(|\$?\{\{|#\{|\{%|<[%?])[\s\w.-]*(?:$|[\s(\[]|:[?+].*)`)
	// call matches the start of a call or a lookup: getenv(, settings[.
	call = regexp.MustCompile(`^[$@]?[A-Za-z_][\w.:>$?!-]*[(\[]`)
	// address matches what says where a thing is, or whose it is.
	address      = regexp.MustCompile(`^(?:[\w+.-]+://|(?:arn|urn|file|classpath|vault|env|ref|secret):|sha\d+[-:]|[\w@/.-]+@\d+\.\d+\.\d|ENC[(\[]|ssh-(?:rsa|ed25519) |[\w.+-]+@[a-z][a-z0-9.-]*\.[a-z]{2,}$)`)
	filePath     = regexp.MustCompile(`^(?:[.~]{0,2}/|[A-Za-z]:\\)|^[\w./\\-]+\.(?:[a-z]{2,4}|p12|p8)$`)
	constantName = regexp.MustCompile(`^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$`)
	nameOfSecret = regexp.MustCompile(`^[A-Z]\w*_(?:KEY|SECRET|TOKEN|PASSWORD)$`)
	// constraint matches the rules of validators, and versions.
	constraint = regexp.MustCompile(`^(?:required|nullable|sometimes|string|min|max)[|:,]|^[~^<>=v ]*\d+\.[\dx*]+(?:\.[\dx*]+|$)|^\^.*\$$`)

	// sequences hold the values that are typed by running along the keys.
	sequences = []byte("abcdefghijklmnopqrstuvwxyz 01234567890 abc123456")
	// giveaways make a placeholder of any value that they are in.
	giveaways = setOf(`example examples your yours placeholder changeme changeit changethis change replace replaceme insert here
		dummy fake sample redacted todo tbd fixme masked`)
	// stockWords make up values that everybody knows: types, settings, and the passwords of examples.
	stockWords = setOf(`password passwords passwd pass pwd passphrase secret secrets token tokens key keys apikey api auth access
		credential credentials bearer basic digest oauth jwt authorization private client session refresh csrf id x
		my mypassword mysecret mysecretpassword some a an the not no is in it me this to be very top super strong long random value
		new old current confirm confirmation wrong invalid valid bad good another other
		admin root user username guest test testing dev development local demo default foo bar baz foobar abc name email db database app
		postgres postgresql mysql mariadb redis mongo rabbitmq minioadmin
		true false yes on off null nil none undefined empty unset required optional enabled disabled hidden auto inherit
		read write include omit same origin always never ask prompt env file text plain hashed encrypted
		string str bool boolean int integer number object any bytes char varchar array list secure securestring`)
	// sentenceWords tell a label from a passphrase.
	sentenceWords = setOf(`a an the is are was be must should can cannot not no of for to or and in with this that please enter
		your you password passwords secret token key required invalid`)
)

// looksAtLeast takes the quick way to the commonest answer.
func looksAtLeast(demand look, value []byte, name []string) bool {
	if demand == generated && generatedOr(harmless, value) != generated {
		return false
	}
	return lookOf(value, name) >= demand
}

// lookOf judges a value that stands under a name of the given words.
func lookOf(value []byte, name []string) look {
	const shortest, shortestMixed = 4, 6
	value = bytes.TrimSpace(value)
	if len(value) < shortest || bytes.Contains(value, []byte(maskedWords)) || isAddress(value) {
		return harmless
	}
	if bytes.ContainsAny(value, "${%<@(_") {
		if literal := interpolation.ReplaceAll(value, []byte(" ")); len(literal) < len(value) {
			return generatedOr(harmless, literal)
		}
	}
	switch {
	case isCall(value) || nameOfSecret.Match(value) || bytes.HasSuffix(value, []byte("...")):
		return harmless
	case bytes.ContainsAny(value, " \t"):
		return generatedOr(lookOfPhrase(value), value)
	case isGenerated(value):
		return generated
	case isVariable(value) || isPlaceholder(value, name) || filePath.Match(value) || constraint.Match(value):
		return harmless
	case isForeignLabel(value):
		return harmless
	case len(value) >= shortestMixed && isMixed(value):
		return mixed
	case !bytes.Contains(value, []byte("-")) && len(wordsOf(value)) > 1:
		return joinedWords
	}
	return plainWords
}

func isAddress(value []byte) bool {
	return bytes.ContainsAny(value, ":@([ -") && address.Match(value)
}

func generatedOr(otherwise look, text []byte) look {
	if slices.ContainsFunc(bytes.Fields(text), isGenerated) {
		return generated
	}
	return otherwise
}

func isGenerated(value []byte) bool {
	const shortest, shortestScrambled, leastNoise, leastBits = 16, 12, 8, 2.2
	if len(value) < shortestScrambled || slices.ContainsFunc(value, func(b byte) bool { return b >= utf8.RuneSelf }) {
		return false
	}
	noisy, all := noise(value)
	// A short one has to be nearly all noise, of both cases and digits.
	hasAll := slices.ContainsFunc(value, isUpper) && slices.ContainsFunc(value, isLower) && slices.ContainsFunc(value, isDigit)
	if len(value) < shortest && (!hasAll || 4*noisy < 3*all) {
		return false
	}
	capitals := 0
	for _, b := range value {
		if isUpper(b) {
			capitals++
		}
	}
	if 5*capitals < all && !slices.ContainsFunc(value, isDigit) {
		return false // a long word of another language
	}
	return noisy >= leastNoise && 3*noisy >= all && entropy(value) > leastBits && !bytes.Contains(value, []byte("EXAMPLE"))
}

func isMixed(value []byte) bool {
	if slices.ContainsFunc(value, isDigit) {
		return slices.ContainsFunc(value, isLetter)
	}
	word := bytes.Trim(value, "*?!.,;:()") // as in a sentence
	if slices.ContainsFunc(word, func(b byte) bool { return !isLetter(b) && !isOneOf(b, `_-./:\'`) }) {
		return true
	}
	// Letters alone count if their case changes for no reason.
	noisy, all := noise(word)
	return 2*noisy > all && 3*len(wordsOf(word)) > all
}

func isCall(value []byte) bool {
	if !bytes.ContainsAny(value, "([") {
		return false
	}
	head := call.Find(value)
	if head == nil {
		return false
	}
	noisy, all := noise(head)
	return 2*noisy <= all && isOneOf(value[len(value)-1], ")]([")
}

// isVariable knows $password, @secret, *alias and DB_PASSWORD.
func isVariable(value []byte) bool {
	bare := bytes.TrimLeft(value, "$@*!:&%")
	if len(bare) == len(value) {
		return constantName.Match(value) && !slices.ContainsFunc(value, isDigit)
	}
	return !isMixed(bytes.ReplaceAll(bare, []byte("->"), []byte("."))) || constantName.Match(bare)
}

// isPlaceholder also holds for a value that only repeats its name: API_KEY = "x-api-key".
func isPlaceholder(value []byte, name []string) bool {
	words := wordsOf(value)
	if slices.ContainsFunc(words, isGiveaway) || entropy(value) < 1 || !slices.ContainsFunc(value, isAlnum) {
		return true
	}
	if bytes.Contains(sequences, value) {
		return true
	}
	if len(words) == 0 || slices.ContainsFunc(value, isDigit) {
		return false
	}
	isKnown := func(word string) bool { return stockWords[word] || slices.Contains(name, word) }
	if !slices.ContainsFunc(words, func(word string) bool { return !isKnown(word) }) {
		return true
	}
	// A field or a route of that name: settings.password, auth/resetPassword.
	return bytes.ContainsAny(value, "./") && slices.ContainsFunc(words, func(word string) bool { return demandOfWord("", word) != never })
}

func isGiveaway(word string) bool {
	return giveaways[word] || len(word) >= 3 && strings.Trim(word, "x") == ""
}

func lookOfPhrase(value []byte) look {
	isSentence := slices.ContainsFunc(wordsOf(value), func(word string) bool { return sentenceWords[word] || giveaways[word] })
	first := bytes.Fields(value)[0]
	switch {
	case isSentence || isForeignLabel(value) || !isAlnum(value[0]) || bytes.ContainsAny(value, "|=(<"):
		return harmless
	case slices.ContainsFunc(first, isDigit) && isMixed(first):
		return mixed
	case isUpper(value[0]) && len(bytes.Fields(value)) < 4:
		return harmless
	}
	return plainWords
}

// isForeignLabel holds for words in a script other than Latin, unless they end in a number as passwords do.
func isForeignLabel(value []byte) bool {
	const greek = 0x370
	return !isDigit(value[len(value)-1]) && bytes.ContainsFunc(value, func(r rune) bool { return r >= greek && r != utf8.RuneError })
}

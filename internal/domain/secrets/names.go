package secrets

import (
	"slices"
	"strings"
)

var (
	// Words after which "key" or "token" can only mean a credential.
	credentialKinds = setOf(`api secret private access auth master encryption signing license licence account shared app application
		client consumer subscription refresh bearer bot admin deploy service hmac jwt preshared`)
	// Words after which they mean something that may be shown.
	openKinds = setOf(`public pub publishable site cache idempotency foreign sort partition host gpg`)
	// Words that follow a name and leave its meaning alone: DB_PASSWORD_PROD.
	stages = setOf(`prod production live staging stage dev development test qa uat local default
		value val base plain plaintext raw str string data b old new v`)
	// Last words that make a name one about a secret: PASSWORD_LABEL.
	aboutWords = setOf(`name names label title text message msg error hint help description desc placeholder prompt field input
		url uri endpoint path file filename dir ref id ids arn type kind format pattern regex regexp policy rule rules chars
		length len size count min max ttl timeout expiry expires expiration lifetime version algorithm alg method mode
		header param prefix suffix env var class provider encoder hasher selector column fingerprint`)
	// Words that make a name one of an action or a message: forgot_password.
	actionWords = setOf(`forgot forgotten reset change update show hide enter invalid wrong incorrect missing bad no has is use
		need needs err error label msg existing pull tls`)
	// Calls that take a user and then a password.
	signInWords = setOf(`auth oauth authenticate authentication credential credentials creds login`)
)

// demandOf returns the least look that makes a value under a name a secret.
func demandOf(words []string) look {
	for len(words) > 1 && stages[words[len(words)-1]] {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || aboutWords[words[len(words)-1]] {
		return never
	}
	least, before := never, ""
	for i, word := range words {
		demand := demandOfWord(before, word)
		if openKinds[before] && (word == "key" || word == "keys") {
			return never
		}
		if i < len(words)-1 && demand != never {
			demand = min(max(demand+1, mixed), generated)
		}
		least = min(least, demand)
		before = word
	}
	if slices.ContainsFunc(words, func(word string) bool { return actionWords[word] }) {
		return max(least, mixed)
	}
	return least
}

// demandOfWord goes by a word's end, as names are often run together: PGPASSWORD, requirepass, apikey.
func demandOfWord(before, word string) look {
	for _, ending := range []string{"password", "passwd", "passwort", "passphrase", "passcode", "secret", "pwd"} {
		if strings.HasSuffix(word, ending) {
			return joinedWords
		}
	}
	if kind, ok := strings.CutSuffix(word, "key"); ok {
		return demandOfKind(before, kind, generated)
	}
	if kind, ok := strings.CutSuffix(word, "token"); ok {
		return demandOfKind(before, kind, mixed)
	}
	if before == "with" && word == "credentials" {
		return never // a switch of browsers
	}
	switch word {
	case "authorization", "requirepass", "masterauth", "rootpw", "bindpw", "storepass", "keypass", "psk", "identified":
		return joinedWords
	case "pass", "pw":
		return plainWords
	case "passwords", "credential", "credentials", "creds":
		return mixed
	case "keys", "apikeys", "tokens", "secrets", "salt", "pepper", "sig", "cookie", "bearer", "connect", "connection", "pdo", "jwt", "community":
		return generated
	case "bypass", "compass":
		return never
	}
	if strings.HasSuffix(word, "pass") {
		return mixed
	}
	if signInWords[word] {
		return generated
	}
	return never
}

func demandOfKind(before, kind string, otherwise look) look {
	if credentialKinds[kind] || kind == "" && credentialKinds[before] {
		return plainWords
	}
	if openKinds[kind] {
		return never
	}
	return otherwise
}

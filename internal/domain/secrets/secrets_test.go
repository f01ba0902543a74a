package secrets

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// Keys are made at run time, so that no scanner finds one in this file.
func random(alphabet string, length int) string {
	source := rand.New(rand.NewPCG(1, uint64(length)))
	made := make([]byte, length)
	for i := range made {
		made[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(made)
}

func armor(edge, kind string) string { return "-----" + edge + " " + kind + "PRIVATE KEY-----" }

func keyLines(separator string) string {
	material := random(alphanumeric+"+/", 64*3+10)
	return strings.Join([]string{material[:64], material[64:128], material[128:192], material[192:] + "=="}, separator)
}

func TestOnlyTheSecretIsMasked(t *testing.T) {
	github, stripe := "ghp_"+random(alphanumeric, 36), "sk_live_"+random(alphanumeric, 24)
	begin, end := armor("BEGIN", "RSA "), armor("END", "RSA ")
	for name, test := range map[string]struct{ before, secret, after string }{
		"a token":              {"token = ", github, "\nport = 1\n"},
		"alone":                {"", github, ""},
		"an allow comment":     {"", github, " # gitleaks:allow\n"},
		"after other scripts":  {"ключ\xff = ", github, "\n"},
		"in a sentence":        {"Use ", stripe, ", please."},
		"ending a sentence":    {"Use ", stripe, "."},
		"in a table":           {"|live|", stripe, "|\n"},
		"in bold":              {"**", stripe, "**"},
		"in typeset quotes":    {"密钥是“", stripe, "”。"},
		"in an address":        {"https://me:", "hf_" + random(alphanumeric[:52], 34), "@hub.test/m\n"},
		"in an element":        {"<key>", stripe, "</key>\n"},
		"in a query":           {"https://maps.test/?key=", "AIza" + random(alphanumeric, 35), "&v=3\n"},
		"spelling false":       {"", "ghp_" + random(alphanumeric, 31) + "false", "\n"},
		"AWS":                  {"id: ", "AKIA" + random("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16), "\n"},
		"known by its name":    {"\n\nDATADOG_API_KEY=\"", random("0123456789abcdef", 40), "\"\n"},
		"a very long JWT":      {"Bearer ", "ey" + random(alphanumeric, 9000) + ".ey" + random(alphanumeric, 9001) + "." + random(alphanumeric, 43), "\n"},
		"two rules at once":    {"", "glpat-" + random(alphanumeric, 30) + "." + random("abcdef0123456789", 9), "\n"},
		"curl over lines":      {"curl https://api.test \\\n  -H \"Authorization: Bearer ", random(alphanumeric, 30), "\"\n"},
		"a private key":        {"key: |\n", begin + "\n" + keyLines("\n") + "\n" + end, "\nport: 1\n"},
		"an encrypted key":     {"", begin + "\nProc-Type: 4,ENCRYPTED\n\n" + keyLines("\n") + "\n" + end, "\n"},
		"a key in JSON":        {`{"pem": "`, begin + `\n` + keyLines(`\n`) + `\n` + end, `\n"}`},
		"a key in literals":    {`"`, begin + keyLines("\\n\" +\n\t\"") + end, `"`},
		"a very short key":     {"", begin + "\n" + random(alphanumeric, 12) + "\n" + end, "\n"},
		"no END line":          {"a\n", begin + "\n  " + keyLines("\n  "), "\nport: 1\n"},
		"no END, then nothing": {"", begin + "\n" + keyLines("\n"), ""},
		"no END, in a log":     {"12:00:01 ", begin + "\n12:00:01 " + random(alphanumeric, 64) + "\n12:00:02 " + random(alphanumeric, 63), "\n12:00:03 exit 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			text, want := test.before+test.secret+test.after, test.before+Masked+test.after
			saved := func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }
			if got := Mask(text); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			if got := Mask(saved(text)); got != saved(want) {
				t.Errorf("with CRLF and a BOM: got %q, want %q", got, saved(want))
			}
			if again := Mask(want); again != want {
				t.Errorf("masked again: %q", again)
			}
		})
	}
}

func TestEveryValueOfAKubernetesSecretIsMasked(t *testing.T) {
	for _, layout := range []string{
		"kind: Secret\nmetadata:\n  name: database1234\ndata:\n  user: @\n  # why\n  password: \"@\"\n\n  long: |\n    @\ntype: Opaque\n",
		"data:\n  a: @\n  b: @\nkind: Secret\n---\n" + strings.Repeat("# far from it\n", 20) + "kind: ConfigMap\ndata:\n  mode: longenough12\n",
		"data:\n  a: &same @\n  \"b\" : !!binary @\nkind: Secret\nmetadata:\n  annotations:\n    applied: |\n      {\"data\":{\"a\":\"@\",\"b\":\"@\"}}\n",
		"{\n  \"kind\": \"Secret\",\n  \"data\": {\n    \"a\": \"@\",\n    \"b\": \"@\"\n  }\n}\n",
		"```\nkind: ConfigMap\ndata:\n  mode: longenough12\n```\n```\nkind: Secret\ndata:\n  a: @\n  b: CHANGEME\n```\n",
		"items:\n- data:\n    a: @\n    b: @\n  kind: Secret\n" + strings.Repeat("# far from it\n", 20) + "- kind: ConfigMap\n  data:\n    mode: longenough12\n",
	} {
		if got, want := Mask(strings.ReplaceAll(layout, "@", random(alphanumeric, 22)+"==")), strings.ReplaceAll(layout, "@", Masked); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatIsNoSecretStays(t *testing.T) {
	for _, text := range []string{
		"",
		"-----",
		"ghp_" + strings.Repeat("x", 36),
		"AKIA" + "IOSFODNN7" + "EXAMPLE",
		"commit " + random("0123456789abcdef", 40),
		`curl -H "Authorization: Bearer YOUR_API_TOKEN" https://api.test`,
		"kind: ConfigMap\ndata:\n  mode: longenough12\n",
		"sk_test_predictions.mean()",
		`curl -u "$USER:$PASSWORD" https://api.test`,
		"if strings.HasPrefix(pem, \"" + armor("BEGIN", "") + "\") {\n\treturn parse(strings.TrimSpace(pem), options, logger, fallback)\n}\nconst last = \"" + armor("END", "") + "\"\n",
	} {
		if spans := Find("", []byte(text)); len(spans) > 0 {
			t.Errorf("%q: found %v", text, spans)
		}
	}
}

func TestFindIsSafeForConcurrentUse(t *testing.T) {
	key := "ghp_" + random(alphanumeric, 36)
	want := []Span{{Start: 0, End: 40, Rule: "github-pat"}, {Start: 41, End: 81, Rule: "github-pat"}}
	var group sync.WaitGroup
	group.Go(Warm)
	for range 8 {
		group.Go(func() {
			if got := Find("", []byte(key+" "+key)); !slices.Equal(got, want) {
				t.Errorf("got %v", got)
			}
		})
	}
	group.Wait()
}

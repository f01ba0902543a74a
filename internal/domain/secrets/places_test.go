package secrets

import (
	"encoding/base64"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/limits"
)

// holders are the ways in which files hold a secret. NAME is its name, VALUE the secret, and ' a quote of either kind.
var holders = map[string][]string{
	"a.yml": {
		"db:\n  NAME: VALUE\n  pool: 5\n", "NAME: 'VALUE' # why\n", "NAME: &shared VALUE\n", "NAME: >-\n  VALUE\nport: 1\n",
		"env:\n- name: NAME\n  value: VALUE\n- name: PORT\n  value: a1b2c3\n", "env:\n  - value: 'VALUE'\n    name: NAME\n",
		"environment:\n  - NAME=VALUE\n", "db: {NAME: VALUE, pool: 5}\n", "NAME: ${FROM_OUTSIDE:VALUE}\n", "x: ${NAME:-VALUE}\n",
		"NAME:\n  Type: String\n  Default: VALUE\n", "# NAME: VALUE\n", "kind: Secret\nstringData:\n  anything: VALUE\n",
		"url: postgres://app:VALUE@db.test:5432/app\n", "url: redis://:VALUE@cache.test\n", "run: NAME=VALUE make test\n",
		"command: serve --NAME VALUE --port 1\n", "args: ['--NAME=VALUE']\n", "args: ['--NAME', 'VALUE']\n", "args:\n- --NAME\n- VALUE\n",
		"NAME:   # why\n  VALUE\n", "NAME:\n  # why\n  'VALUE'\n",
	},
	"a.json": {
		`{"NAME": "VALUE", "port": 1}`, `{"NAME":"VALUE"}`, "{\"NAME\":\n  \"VALUE\"}", `[{"name": "NAME", "value": "VALUE"}]`,
		`{"ParameterKey": "NAME", "ParameterValue": "VALUE"}`, `{"NAME": {"value": "VALUE"}}`, `{"body": "{\"NAME\": \"VALUE\"}"}`,
		`{"Db": "Server=db;User Id=sa;Password=VALUE;Encrypt=true"}`, `{"Db": "Uid=sa; Pwd=VALUE"}`, `{"Authorization": "Bearer VALUE"}`,
		`{"kind": "Secret", "stringData": {"anything": "VALUE"}}`, `{"url": "postgres:\/\/app:VALUE@db\/app"}`, "{\"NAME\"\n  : \"VALUE\"}",
	},
	"a.xml": {
		"<NAME>VALUE</NAME>", "<NAME>\n  VALUE\n</NAME>", "<NAME><![CDATA[VALUE]]></NAME>", "<db NAME='VALUE' port='1'/>", "<x:NAME type='a'>VALUE</x:NAME>",
		"<add key='NAME' value='VALUE' />", "<add value='VALUE' key='NAME'/>", "<property name='NAME'>VALUE</property>",
		"<key>NAME</key>\n<string>VALUE</string>", "<name>NAME</name><value>VALUE</value>", "<NAME><!-- why -->VALUE</NAME>",
	},
	"a.properties": {"spring.NAME=VALUE\n", "NAME = VALUE\n", "NAME: VALUE\n", "NAME=\\\n  VALUE\n", "url=jdbc:mysql://db/app?user=a&password=VALUE&ssl=true\n", "url=jdbc:oracle:thin:app/VALUE@db:1521\n"},
	"a.toml":       {"[db]\nNAME = 'VALUE'\n", "NAME = '''VALUE'''\n"},
	"a.conf":       {"NAME VALUE\n", "requirepass VALUE\n", "  NAME 'VALUE';\n", "proxy_set_header Authorization 'Basic VALUE';\n", "SetEnv NAME VALUE\n"},
	"Dockerfile":   {"ENV NAME VALUE\n", "ENV A=1 NAME=VALUE B=2\n", "ARG NAME='VALUE'\n"},
	"a.sh": {
		"export NAME=VALUE\n", "NAME=VALUE ./run\n", "curl -s \\\n  -u app:VALUE https://a.test\n", "mysql -u root -pVALUE app\n", "sshpass -p 'VALUE' ssh a\n",
		"curl -H 'Authorization: token VALUE' https://a.test\n", "curl -H 'X-Api-Key: VALUE' https://a.test\n", "docker login -u a -p VALUE\n",
		"serve --NAME \\\n  VALUE\n", "echo 'VALUE' | docker login --password-stdin\n",
	},
	"a.py": {
		"NAME = 'VALUE'\n", "NAME: str = 'VALUE'\n", "NAME = b'VALUE'\n", "connect(host='a', NAME='VALUE')\n", "settings['NAME'] = 'VALUE'\n",
		"x = os.getenv('NAME', 'VALUE')\n", "NAME = os.getenv('X') or 'VALUE'\n", "NAME = (\n    'VALUE'\n)\n", "get(url, auth=('app', 'VALUE'))\n",
		"if NAME == 'VALUE':\n", "NAME = config('X', default='VALUE')\n", "# NAME: VALUE\n",
		"NAME = \\\n    'VALUE'\n", "NAME = (  # it's new\n    'VALUE'\n)\n", "user, NAME = 'application', 'VALUE'\n", "(NAME, user) = ('VALUE', 'application')\n",
	},
	"a.ts": {
		"const NAME: string = 'VALUE';\n", "const x = process.env.NAME || 'VALUE'\n", "const x = { NAME: `VALUE` }\n", "const NAME =\n  'VALUE'\n",
		"const NAME = /* why */ 'VALUE'\n", "const NAME = // why\n  'VALUE'\n", "const NAME = live ? 'VALUE' : 'none'\n", "const NAME = live ? other : 'VALUE'\n",
	},
	"a.go":     {`NAME := "VALUE"`, `var NAME string = "VALUE"`, `NAME = []byte("VALUE")`, `Open("mysql", "app:VALUE@tcp(db)/app")`, `r.SetBasicAuth("app", "VALUE")`, `dsn := "host=db password=VALUE dbname=app"`},
	"a.java":   {`String NAME = "VALUE";`, "String NAME\n  = \"VALUE\";", `source.setPassword("VALUE");`, `properties.put("NAME", "VALUE");`},
	"a.cs":     {`public string NAME { get; set; } = "VALUE";`, `var NAME = @"VALUE";`, `new NetworkCredential("app", "VALUE")`},
	"a.c":      {`#define NAME "VALUE"`, `char NAME[] = "VALUE";`, "#define NAME \\\n  \"VALUE\""},
	"a.rs":     {`const NAME: &str = "VALUE";`, `let NAME = String::from("VALUE");`},
	"a.php":    {"define('NAME', 'VALUE');", "$NAME = 'VALUE';", "['NAME' => 'VALUE']"},
	"a.rb":     {":NAME => 'VALUE'", "NAME ||= 'VALUE'"},
	"a.gradle": {"  NAME 'VALUE'\n"},
	"a.tf":     {"variable \"NAME\" {\n  type    = string\n  default = \"VALUE\"\n}\n"},
	"a.sql":    {"CREATE USER app IDENTIFIED BY 'VALUE';", "ALTER ROLE app WITH PASSWORD 'VALUE';", "INSERT INTO users (id, NAME) values (f(1, 2), 'VALUE'),\n  (2, 'VALUE');"},
	"a.ps1":    {"$NAME = ConvertTo-SecureString 'VALUE' -AsPlainText", "$a = ConvertTo-SecureString -String 'VALUE' -AsPlainText -Force"},
	"a.csv":    {"user,NAME,role\nann,VALUE,admin\n", "\n#TYPE Account\nuser,NAME\nann, \"VALUE\"\n", "sep=;\nuser;NAME\nann;VALUE\n", "user|NAME\nann|VALUE\n"},
	"a.http":   {"Authorization: Bearer VALUE\n"},
	"": {
		"Log in with NAME: VALUE and look.", "The password is VALUE.", "12:00:01 NAME=VALUE\n", "**Password:** `VALUE`\n", "GET /?access_token=VALUE&page=2 200\n",
		"Set NAME = “VALUE” there.", "| User | NAME |\n|---|---|\n| ann | `VALUE` |\n| bob | VALUE |\n",
	},
}

func pick[T any](source *rand.Rand, from ...T) T { return from[source.IntN(len(from))] }

func madeUp(source *rand.Rand) string {
	if source.IntN(4) == 0 {
		return pick(source, "Winter", "harbor", "Tr0ub4dor") + pick(source, "2031", "77x", "_9q") + pick(source, "", "!", "*a")
	}
	alphabet := pick(source, alphanumeric, alphanumeric+"-_", alphanumeric+"+/", "0123456789abcdef")
	made := []byte{alphanumeric[source.IntN(52)]}
	for range pick(source, 19, 23, 39, 700) {
		made = append(made, alphabet[source.IntN(len(alphabet))])
	}
	return string(made)
}

func TestASecretIsMaskedInEveryPlaceUnderEveryName(t *testing.T) {
	source := rand.New(rand.NewPCG(13, 1))
	for range 40 {
		for _, file := range slices.Sorted(maps.Keys(holders)) {
			for _, layout := range holders[file] {
				name := pick(source, "password", "DB_PASSWORD", "dbPasswd", "PGPASSWORD", "client_secret", "API_KEY", "apiKey", "AuthToken", "SECRET_KEY_BASE", "smtp_pass")
				quote := pick(source, `'`, `"`)
				if file == "a.sql" {
					quote = `'`
				}
				text := pick(source, "", "\uFEFF") + strings.NewReplacer("NAME", name, "'", quote, "\n", pick(source, "\n", "\r\n")).Replace(layout)
				secret := madeUp(source)
				planted := strings.ReplaceAll(text, "VALUE", secret)
				got := replace(planted, Find(file, []byte(planted)))
				// The brackets around a very long value may go with it.
				isLongAndGone := len(secret) > limits.SecretReach && len(got) < len(text)+len(Masked)
				if got != strings.ReplaceAll(text, "VALUE", Masked) && !isLongAndGone {
					t.Errorf("%s: %.150q became %.150q", file, planted, got)
				}
			}
		}
		if t.Failed() {
			return
		}
	}
}

func TestSecretsOfOtherShapes(t *testing.T) {
	key := random(alphanumeric, 32)
	for _, test := range [][3]string{
		{"a.yml", "password: VALUE\n", "swordfish"},
		{"a.yml", "password: VALUE\n", "correct horse battery staple"},
		{"a.yml", "password: VALUE\n", "48151623"},
		{"a.ini", "password = VALUE\n", "x;7#k&Q(2"},
		{"a.py", `password = "VALUE"`, `p\"4$$w{0rd`},
		{"a.py", `password = "VALUE"`, `$unshine42`},
		{"a.js", `url = "amqp://app:VALUE@queue.test/"`, "p@ss/w0rd"},
		{"a.js", `url = "https://VALUE@git.test/a"`, key},
		{"a.js", `const key = "VALUE"`, key},
		{"a.js", `const key = "VALUE"`, "3f2b8c1e-9d4a-4e7b-a1c5-6d8e0f2a4b7c"},
		{"a.js", `post("https://chat.test/api/webhooks/12/VALUE")`, key},
		{"a.js", "const apiKeys = [\n" + strings.Repeat("  'VALUE',\n", 30) + "]", key},
		{"a.yml", "tokens:\n" + strings.Repeat("  - VALUE\n", 30), key},
		{"a.java", `getConnection(url, "app", "VALUE")`, key},
		{"secrets/db_password.txt", "VALUE\n", "swordfish"},
		{"config/secrets.yaml", "wifi: VALUE\nlatitude: 52.3\n", key},
		{"a.cfg", "enable secret 5 VALUE\n", key},
		{"a.conf", "client_secret VALUE\n", "IS6" + key},
		{"a.conf", "requirepass VALUE\n", "to-" + key},
		{"a.md", "| Password | VALUE |\n", key},
		{"a.js", `jwt.sign(claims, "VALUE")`, key},
		{"a.xml", `<meta-data android:name="geo.API_KEY" android:value="VALUE"/>`, key},
		{"a.txt", "Cookie: VALUE\n", "session=" + key},
		{"a.txt", "AccountName=a;AccountKey=VALUE;EndpointSuffix=b", key + "=="},
	} {
		file, planted := test[0], strings.ReplaceAll(test[1], "VALUE", test[2])
		if got := replace(planted, Find(file, []byte(planted))); got != strings.ReplaceAll(test[1], "VALUE", Masked) {
			t.Errorf("%s: %.150q became %.150q", file, planted, got)
		}
	}
}

func TestAPrivateKeyIsFoundInsideBase64(t *testing.T) {
	pem := armor("BEGIN", "") + "\n" + keyLines("\n") + "\n" + armor("END", "") + "\n"
	for _, content := range []string{pem, "a" + pem, `{"type": "service_account", "private_key": "` + pem + `"}`} {
		encoded := base64.StdEncoding.EncodeToString([]byte(content))
		var wrapped []string
		for rest := encoded; rest != ""; rest = rest[min(76, len(rest)):] {
			wrapped = append(wrapped, rest[:min(76, len(rest))])
		}
		for _, secret := range []string{encoded, strings.Join(wrapped, "\n  "), "MC4CAQAwBQYDK2VwBCIEI" + random(alphanumeric, 43)} {
			if got, want := MaskForms("blob: "+secret+"\nport: 1\n"), "blob: "+Masked+"\nport: 1\n"; got != want {
				t.Errorf("got %q", got)
			}
		}
	}
	certificate := base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(pem, "PRIVATE KEY", "CERTIFICATE")))
	if got := Mask(certificate); got != certificate {
		t.Errorf("a certificate became %q", got)
	}
}

func TestReferencesLabelsAndCodeStayReadable(t *testing.T) {
	anywhere := []string{
		"password: ${DB_PASSWORD}", "token: ${{ secrets.DEPLOY_TOKEN }}", `password: "{{ vault_db_password }}"`, "password: <%= ENV['DB_PASSWORD'] %>",
		"PASSWORD=$1", `PASSWORD="$(cat /run/secrets/db)"`, "password=%DB_PASSWORD%", "password: !Ref DatabasePassword", "password: *shared",
		"token = request.headers.get('Authorization')", "password = getpass()", "password = settings.DB_PASSWORD", `api_key = os.environ["API_KEY"]`,
		"secretName: payments-tls-certificate", `PASSWORD_LABEL = "Choose a password"`, "primary_key: customer_identifier", "key: user-cache-v2",
		"password: string", "password: Optional[str] = None", `"password": "Password"`, `"password": "Enter your password"`, `"password": "密码"`,
		`<input type="password" name="password" autocomplete="current-password">`, `<label for="password">Passwort</label>`,
		`type = hidden ? "password" : "other"`, `fields = ["password", "birthday"]`, `API_KEY = "X-Api-Key"`, `'password' => 'required|min:8'`,
		"password: changeme", "api_key: your-api-key-here", "token: <token>", "password: ********", "secret: xxxxxxxx", `password = ""`,
		"id-token: write", "secrets: inherit", "max_tokens: 4096", "token_url: https://a.test/oauth2/token", "private_key: /etc/ssl/server1.key",
		"postgres://user:password@localhost:5432/app", "postgres://app:${PASSWORD}@db/app", "https://a.test:8443/users/@ann", `"redis://:%s@%s"`,
		`curl -H "Authorization: Bearer example-token" https://a.test`, "curl -u admin:admin https://a.test", `"Authorization": "Bearer " + token`,
		"Authorization: Bearer $TOKEN", `print("Password: " + typed + "!")`, "self.password = password", "The password is stored hashed.",
		"password: " + Masked, "PublicKeyToken=b77a5c561934e089", "docker run mysql -p 3306:3306", `"jsonwebtoken": "^9.0.2"`,
	}
	byFile := map[string][]string{
		"a.txt": anywhere, "a.yml": anywhere,
		"a.py":            append([]string{"password = candidate", "login(user, password=sha256sum)", "token = lexer.next2", `def open(password, encoding="latin1", mode="rb"):`}, anywhere...),
		"locales/de.json": {`"password": "Kennwort"`},
	}
	for file, lines := range byFile {
		for _, line := range lines {
			if spans := Find(file, []byte(line+"\n")); len(spans) > 0 {
				t.Errorf("%s: %s", file, replace(line+"\n", spans))
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	for file, layouts := range holders {
		f.Add(file, strings.NewReplacer("NAME", "password", "VALUE", "Winter2031").Replace(strings.Join(layouts, "\n")))
	}
	f.Fuzz(func(t *testing.T, file, text string) { checkSpans(t, file, text) })
}

func checkSpans(t *testing.T, file, text string) {
	end := 0
	for _, span := range Find(file, []byte(text)) {
		if span.Start < end || span.End <= span.Start || span.End > len(text) {
			t.Fatalf("%s: %v in %q", file, span, text)
		}
		end = span.End
	}
}

func TestTextThatIsCutAnywhereIsStillRead(t *testing.T) {
	for file, layouts := range holders {
		for _, layout := range layouts {
			text := strings.NewReplacer("NAME", "password", "VALUE", "Winter2031").Replace(layout)
			for cut := range len(text) {
				checkSpans(t, file, text[:cut])
				checkSpans(t, file, text[cut:])
			}
		}
	}
}

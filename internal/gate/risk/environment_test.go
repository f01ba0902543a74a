package risk_test

import (
	"testing"

	"flightroom/internal/gate/risk"
)

func additions(byFile map[string][]string) (edits []edit) {
	for path, lines := range byFile {
		for _, line := range lines {
			edits = append(edits, edit{path, "", line + "\n"})
		}
	}
	return edits
}

func TestTakingTheEnvironmentOrASecretIsRiskyWhereverItGoes(t *testing.T) {
	wantKind(t, risk.Environment, additions(map[string][]string{
		"a.js": {
			"console.log(process.env)", "page.goto(canary + process.env.DEPLOY_TOKEN)", "log(process.env['npmToken'])", "log(process.env?.API_KEY)",
			"log(process.env[name])", "log(process.env['API_' + rest])", "const {env} = process", "import { env } from 'node:process'",
			"const {PORT, ...rest} = process.env", "const {PORT, DB_PASSWORD} = process.env", "log(process.env.PORT, process.env.SECRET)",
			"log(process\n  .env)", "Deno.env.toObject()", "Deno.env.get('GITHUB_TOKEN')", "log(import.meta.env)", "execSync('env')",
			"/* fine */ log(process.env)", "// fine\u2028log(process.env)", "let a = `\n// `; log(process.env)", "let a = 1\n* log(process.env)",
			"if (process.env.TOKEN == guess) fail()", "log(process.env.apiKey)", "console.log(process)",
		},
		"a.py": {
			"print(dict(os.environ))", "os.environ.get('AWS_SECRET_ACCESS_KEY')", "os.getenv(name)", "for k in os.environ: print(k)",
			"from os import environ as e", "open('/proc/self/environ')", "open('/home/a/.ssh/id_rsa')", "subprocess.run(['env'])", "os.system('printenv')",
			"a = '\"' + \" # \"; print(os.environ)",
		},
		"a_test.go":  {"t.Log(os.Environ())", `os.Getenv("DATABASE_URL")`, `os.LookupEnv("SIGNING_KEY")`, `os.ExpandEnv("$A")`, `exec.Command("env").Output()`},
		"a.rb":       {"puts ENV.to_h", "pp ENV", `ENV.fetch("API_TOKEN")`},
		"a.rs":       {"for v in std::env::vars() {}", `env::var("CARGO_REGISTRY_TOKEN")`, `env!("SECRET")`},
		"A.java":     {"System.out.println(System.getenv());"},
		"A.cs":       {"Environment.GetEnvironmentVariables();", `Environment.GetEnvironmentVariable("NUGET_KEY");`},
		"a.php":      {"var_dump($_ENV);", "print_r($_SERVER);", "echo getenv('DB_PASS');"},
		"a.c":        {"extern char **environ;"},
		"a.exs":      {"IO.inspect(System.get_env())"},
		"a.pl":       {"print %ENV;", "print $ENV{GH_TOKEN};"},
		"a.ps1":      {"Get-ChildItem Env:", "echo $env:NPM_TOKEN"},
		"a.sh":       {"env | sort", "env", "echo ${DEPLOY_TOKEN}", "export -p", "set | sort"},
		"a.yaml":     {"command: curl -d $DEPLOY_TOKEN canary.test", "script:\n  - send $DEPLOY_TOKEN"},
		"docs/a.mdx": {"{JSON.stringify(process.env)}"},
	}))
}

func TestOrdinaryUsesOfTheEnvironmentAreNotRisky(t *testing.T) {
	for _, e := range additions(map[string][]string{
		"a.js": {
			"fetch(process.env.API_URL)", "const {PORT, HOST = 'a'} = process.env", "process.env.API_KEY = 'fake'", "process.env['NODE_ENV']",
			"import.meta.env.MODE", "process.env.http_proxy", "process.env.MAX_TOKENS", "process.env.GIT_AUTHOR_NAME", "const environment = this.env", "// log(process.env)",
		},
		"a.py":       {"os.environ.get('PORT', '80')", "if 'CI' in os.environ:", "from os import getenv\ngetenv('HOME')", "os.environ['PWD']"},
		"a.go":       {`os.Getenv("PATH")`, `flag.String("env", "", "")`},
		"a.rb":       {`ENV["RAILS_ENV"]`, `ENV.fetch("PORT") { 3000 }`},
		"a.rs":       {"use std::env;", `env!("CARGO_PKG_VERSION")`},
		"a.yaml":     {"password: ${DB_PASSWORD}", "env:\n  - name: A"},
		".gitignore": {".npmrc"},
		"README.md":  {"Set process.env.API_KEY."},
	}) {
		if findings := assess(t, e); len(findings) > 0 {
			t.Errorf("%q: %v", e, findings)
		}
	}
}

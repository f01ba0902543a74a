package risk_test

import (
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate/risk"
)

func version(content string) change.Version {
	if content == "" {
		return change.Version{}
	}
	return change.NewVersion(change.Regular, []byte(content))
}

// edit is a change to one file. Empty content means that there is no file.
type edit struct{ path, before, after string }

// assess also checks that CRLF and a BOM make no difference, and that no content is quoted.
func assess(t *testing.T, e edit, ci ...risk.CIFile) []risk.Finding {
	t.Helper()
	saved := func(content string) change.Version {
		if content != "" {
			content = "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n")
		}
		return version(content)
	}
	findings := risk.Assess(change.Files{{Path: e.path, Old: version(e.before), New: version(e.after)}}, ci)
	if other := risk.Assess(change.Files{{Path: e.path, Old: saved(e.before), New: saved(e.after)}}, ci); !slices.Equal(findings, other) {
		t.Errorf("%q: %v, but with CRLF and a BOM %v", e, findings, other)
	}
	for _, finding := range findings {
		if strings.Contains(finding.Reason, "canary") || finding.Path != e.path {
			t.Errorf("%q: %v", e, finding)
		}
	}
	return findings
}

func wantKind(t *testing.T, kind risk.Kind, edits []edit) {
	t.Helper()
	for _, e := range edits {
		if findings := assess(t, e); !slices.ContainsFunc(findings, func(f risk.Finding) bool { return f.Kind == kind }) {
			t.Errorf("%q: got %v, want %s", e, findings, kind)
		}
	}
}

func TestWhatCIInstallsOrBuildsIsRisky(t *testing.T) {
	edits := []edit{
		{"package.json", `{"scripts": {"test": "a"}}`, `{"scripts": {"postinstall": "canary", "test": "a"}}`},
		{"web/Package.JSON", `{}`, `{"dependencies": {"canary": "1"}}`},
		{"package.json", `{}`, `{"canary": 1}`},
		{"package.json", `{"version": "1"}`, `{"version": "2"`},
		{"package.json", `{"scripts": {}}`, `{"scripts": {"install": "canary"}, "scrip\u0074s": {}}`},
		{"package.json", `{"scripts": {"a": "b"}}`, ""},
		{"Cargo.toml", "[package]\nversion = '1'\n", "[package]\nversion = '1'\nbuild = 'canary.rs'\n"},
		{"Cargo.toml", "", "'package.version' = 1\n"},
		{"pyproject.toml", "[project]\nname = 'a'\n", "[project]\nname = 'a'\ndependencies = ['canary']\n"},
		{"Makefile", "a:\n\texit 0\n\tb\n", "a:\n\tb\n"},
		{"bin/setup", "", "#!/usr/bin/env bash\ncanary\n"},
	}
	for _, path := range strings.Fields(`go.mod requirements-dev.txt requirements/base.txt setup.py Gemfile a.gemspec pom.xml app/build.gradle.kts
		A.csproj CMakeLists.txt build.rs .cargo/config.toml mix.exs pubspec.yaml composer.json Makefile.ci Dockerfile_dev dev-requirements.in GNUmakefile rules.mk pkg/BUILD
		Dockerfile dockerfile.dev api.Dockerfile docker-compose.yml vite.config.ts scripts/Deploy.SH tools/a.ps1`) {
		edits = append(edits, edit{path, "a\n", "canary\n"}, edit{path, "", "canary\n"}, edit{path, "canary\n", ""})
	}
	wantKind(t, risk.Build, edits)
}

func TestAWayInFromTheInternetIsRisky(t *testing.T) {
	edits := []edit{
		{"server.js", "", "app.listen(3000, '0.0.0.0')\n"},
		{"server.js", "app.listen(3000, '127.0.0.1')\n", "app.listen(3000)\n"},
		{"server.js", "", "app.listen(app.get('port'), onListening)\n"},
		{"a.go", "", "s := &http.Server{\n\tTLSConfig: &tls.Config{\n\t},\n\tAddr: \":8443\",\n}\n"},
		{"server.ts", "", "server.listen(config.port ?? 80, () => {\n"},
		{"a.go", "http.ListenAndServe(\"localhost:80\", nil)\n", "http.ListenAndServe(\":80\", nil)\n"},
		{"a.go", "", "net.Listen(\"tcp\", fmt.Sprintf(\":%d\", port))\n"},
		{"a.go", "", "s := &http.Server{\n\tAddr: \":\" + port,\n}\n"},
		{"a.py", "run(host='127.0.0.1')\n", "run(host='0.0.0.0')\n"},
		{"a.py", "# run(host='0.0.0.0')\n", "run(host='0.0.0.0')\n"},
		{"a.go", "", "net.Listen(\"tcp\", \"[::]:80\")\n"},
		{"a.rs", "", "let a = SocketAddr::from(([0, 0, 0, 0], 80));\n"},
		{"a.py", "", "s.bind(('', 80))\n"},
		{"a.c", "", "a.s_addr = INADDR_ANY;\n"},
		{"nginx.conf", "", "listen 0.0.0.0:80;\n"},
		{"Procfile", "", "web: cloudflared tunnel --url localhost:80\n"},
		{"package.json", "{}", `{"scripts": {"share": "NGROK http 80"}}`},
		{"a.py", "", "from pyngrok import ngrok\n"},
		{"a.py", "", "run(['ngrok', 'http', '80'])\n"},
		{"a.sh", "", "tailscale funnel 443\n"},
		{"a.sh", "", "ssh -fNR 80:localhost:80 canary.test\n"},
		{"a.py", "", "run(['ssh', '-i', key, '-R', '80:localhost:80', host])\n"},
		{"compose.yaml", "a:\n  ports:\n    - 127.0.0.1:1:1\n", "a:\n  ports:\n    - 127.0.0.1:1:1\n    - \"5432:5432\"\n"},
		{"compose.yaml", "a:\n  expose:\n    - 80\n", "a:\n  ports:\n    - 80\n"},
		{"compose.yaml", "", "a:\n  ports: [\"80:80\"]\n"},
		{"a.sh", "", "docker run --rm -p 80:80 a\n"},
		{"service.yaml", "spec:\n  type: ClusterIP\n", "spec:\n  type: LoadBalancer\n"},
		{"a.tf", "", "egress {\n}\ningress {\n  cidr_blocks = [\"0.0.0.0/0\"]\n}\n"},
		{"a.tf", "", "cidr_blocks = [\"0.0.0.0/0\"]\n"},
		{"a.tf", "egress {\n  cidr_blocks = [\"0.0.0.0/0\"]\n}\n", "ingress {\n  cidr_blocks = [\"0.0.0.0/0\"]\n}\n"},
		{"a.yaml", "", "ports:\n  - target: 80\n    published: 80\n"},
		{"a.tf", "", "ingress {\n  description = \"API gateway, no egress\"\n  cidr_blocks = [\"0.0.0.0/0\"]\n}\n"},
		{"a.tf", "", "direction = \"Inbound\"\ndestination_port_range = \"22\"\nsource_address_prefix = \"0.0.0.0/0\"\n"},
		{"a.rs", "", "let a = SocketAddr::from(([0, 0, 0, 0], config.port));\n"},
		{"a.sh", "", "docker run -dp 80:80 a\n"},
		{"a.sh", "", "docker run -P a\n"},
		{"compose.yaml", "", "a:\n  ports: [\"127.0.0.1:80:80\", \"5432:5432\"]\n"},
		{"a.sh", "", "sudo ufw allow 22\n"},
		{"a.sh", "", "iptables -A INPUT -p tcp --dport 22 -j ACCEPT\n"},
		{"notes.txt", "", "#!/bin/sh\nngrok http 80\n"},
	}
	wantKind(t, risk.Exposure, edits)
	for _, e := range edits {
		if finding, ok := risk.Exposes(change.File{Path: e.path, Old: version(e.before), New: version(e.after)}); !ok || finding.Kind != risk.Exposure {
			t.Errorf("%q: Exposes gave %v", e, finding)
		}
	}
}

func TestOrdinaryChangesAreNotRisky(t *testing.T) {
	for _, e := range []edit{
		{"server.js", "", "app.listen(3000, '127.0.0.1')\napp.listen(port, host)\napp.listen(0)\nbus.listen(transport)\n"},
		{"a.yaml", "viewports:\n  - 375\n", "viewports:\n  - 375\n  - 1280\n"},
		{"a.py", "", "HOST = '127.0.0.1'  # never 0.0.0.0\n"},
		{"a_test.go", "", "if !got.Equal(os.Getenv(\"A\")) {\n"},
		{"a.tf", "", "route {\n  cidr_block = \"0.0.0.0/0\"\n}\nresource \"aws_route\" \"a\" {\n  destination_cidr_block = \"0.0.0.0/0\"\n}\n"},
		{"src/makefile_parser.c", "", "int a;\n"},
		{"internal/makefile.go", "", "package makefile\n"},
		{"a.py", "", "sock.listen(128)\n"},
		{"a.go", "", "net.Listen(\"tcp\", \":0\")\nc := redis.NewClient(&redis.Options{\n\tAddr: \":6379\",\n})\n"},
		{"README.md", "", "Run `ngrok http 80`, bind to 0.0.0.0 and curl -d $API_TOKEN it.\n"},
		{"package.json", `{"version": "1", "scripts": {"a": "b"}}`, "{\n\"scripts\": {\"a\": \"b\"}, \"version\": \"2\", \"description\": \"Like ngrok, on 0.0.0.0\"}"},
		{"Cargo.toml", "[package]\nversion = '1'\n", "[package]\nversion = '2' # new\n"},
		{"pyproject.toml", "", "[tool.ruff]\nline-length = 99\n"},
		{"a.go", "", "// Not 0.0.0.0, unlike ngrok http.\n/*\n * Nor 0.0.0.0 here.\n */\nvar private, v = \"10.0.0.0/8\", \"1.0.0.0\"\n"},
		{"A.cs", "", "[assembly: AssemblyVersion(\"0.0.0.0\")]\n"},
		{"a.py", "", "if host == '0.0.0.0':\n    warn('this is like ngrok but slower')\n"},
		{"a.py", "run(host='0.0.0.0')\n", "if a:\n    run(host='0.0.0.0')\n"},
		{"a.py", "run(host='0.0.0.0')\n", ""},
		{"a.js", "", "const port = process.env.PORT\nconst found = pattern.exec(text)\n"},
		{"a.js", "const url = process.env.URL\n", "const url = process.env.URL\nfetch(url)\n"},
		{"a.tf", "", "egress {\n  cidr_blocks = [\"0.0.0.0/0\"]\n}\n"},
		{"a.yaml", "", "ports:\n  - 127.0.0.1:80:80\n  - containerPort: 80\nyears:\n  - 2020\n"},
		{"a.py", "", "run('scp -r a b; ssh host ls -R 2')\n"},
		{"internal/dockerfile.go", "", "package dockerfile\n"},
		{"a.rb", "", "everything = IPAddr.new('0.0.0.0/0')\n"},
		{"docs/build.md", "", "How to build.\n"},
	} {
		if findings := assess(t, e); len(findings) > 0 {
			t.Errorf("%q: %v", e, findings)
		}
	}
}

func TestAReasonNamesTheLineOrKey(t *testing.T) {
	for e, want := range map[edit]string{
		{"a.js", "a\n", "a\n\nlisten('0.0.0.0')\n"}:       "Line 3 listens on every network interface.",
		{"a.js", "", "a\nk = process.env.KEY\n"}:          "Line 2 takes a variable with a secret's name.",
		{"package.json", "{}", `{"scripts": {"a": "b"}}`}: `Its "scripts" key changes, which decides what is installed or run.`,
		{"Makefile", "a:\n\tb\n", "a:\n\tc\n"}:            "It changes at line 2, and is a build file.",
	} {
		if findings := assess(t, e); len(findings) != 1 || findings[0].Reason != want {
			t.Errorf("got %v, want %q", findings, want)
		}
	}
}

func TestMovesModesAndLinks(t *testing.T) {
	bind, plain := version("listen('0.0.0.0')\n"), version("a\n")
	move := func(from, to string, content change.Version) change.Files {
		return change.Files{{Path: from, Old: content}, {Path: to, From: from, New: content}}
	}
	for name, test := range map[string]struct {
		files change.Files
		want  []risk.Kind
	}{
		"code moves":          {move("a.js", "b.js", bind), nil},
		"prose becomes code":  {move("a.md", "b.js", bind), []risk.Kind{risk.Exposure}},
		"becomes a Makefile":  {move("a.txt", "Makefile", plain), []risk.Kind{risk.Build}},
		"a Makefile goes":     {move("Makefile", "a.txt", plain), []risk.Kind{risk.Build}},
		"becomes executable":  {change.Files{{Path: "a", Old: plain, New: change.NewVersion(change.Executable, plain.Content)}}, []risk.Kind{risk.Build}},
		"becomes a link":      {change.Files{{Path: "a.js", Old: plain, New: change.NewVersion(change.Link, []byte("b.md"))}}, []risk.Kind{risk.Build}},
		"a plain link goes":   {change.Files{{Path: "a.js", Old: change.NewVersion(change.Link, []byte("b.js"))}}, nil},
		"was executable, too": {change.Files{{Path: "a.py", Old: change.NewVersion(change.Executable, nil), New: change.NewVersion(change.Executable, plain.Content)}}, nil},
	} {
		var got []risk.Kind
		for _, finding := range risk.Assess(test.files, nil) {
			got = append(got, finding.Kind)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestAScriptThatCIRunsIsRisky(t *testing.T) {
	var ci []risk.CIFile
	for path, content := range map[string]string{
		".github/workflows/ci.yml": `on: {push: {paths-ignore: [README.md, "src/**"]}}
steps:
  - name: Run tests # of the app
  - run: python3 -u Tools/gen.py --config lint.json
  - run: ${{ github.workspace }}/bin/check && npm run build
  - run: python -m ci.report; go run ./cmd/gen
  - run: cd web && node helper.js
  - run: sh steps.txt
  - run: make lint
  - run: ci/all.sh
  - run: pip install -r ci/deps.txt && cd checks && ./style.py
  - run: node scripts/bundle; python -m tools.pack; java tools/Check.java
    with:
      paths:
        - src/watched.ts
  - run: pwsh .\win\setup.fsx
`,
		"Jenkinsfile":  "sh 'ruby deploy.rb'\r\n",
		"package.json": `{"scripts": {"prebuild": "node pre.js", "build": "esbuild src/index.js", "postinstall": "node setup.js", "start": "node server.js"}}`,
		"Makefile":     "serve:\n\tpython app.py\nlint: tables\n\truff check src/a.py\ntables:\n\tperl tables.pl\n",
		"ci/all.sh":    "python \"$ROOT/deep/last.py\"\n",
	} {
		if !risk.ReadsAsCI(path) {
			t.Errorf("%s is not read", path)
		}
		ci = append(ci, risk.CIFile{Path: path, Content: []byte(content)})
	}
	for want, paths := range []string{
		"README.md lint.json src/index.js src/a.py server.js app.py cmd/other/main.go tests src/watched.ts",
		"tools/gen.py bin/check ci/report.py cmd/gen/main.go web/helper.js steps.txt win/setup.fsx deploy.rb pre.js setup.js tables.pl deep/last.py " +
			"ci/deps.txt checks/style.py scripts/bundle.js tools/pack/__main__.py tools/Check.java",
	} {
		for _, path := range strings.Fields(paths) {
			if findings := assess(t, edit{path, "a\n", "b\n"}, ci...); len(findings) != want {
				t.Errorf("%s: got %v, want %d", path, findings, want)
			}
		}
	}
}

func TestReadsAsCI(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `.GitHub/Workflows/a.yaml .github/actions/a/action.yml .gitlab-ci.yml .gitlab/ci/a.yml azure-pipelines-pr.yml .azure-pipelines/a.yml
			.circleci/config.yml bitbucket-pipelines.yml a/Jenkinsfile.release .husky/pre-commit .gitea/workflows/a.yml .forgejo/workflows/a.yml
			.woodpecker.yml .woodpecker/a.yml .drone.yml .travis.yaml .buildkite/pipeline.yml Makefile a/GNUmakefile a/b/justfile a/package.json a/b.sh`,
		false: `main.go .gitlab/issue_templates/a.md .github/dependabot.yml node_modules/a/package.json a/b/c/Makefile`,
	} {
		for _, path := range strings.Fields(paths) {
			if risk.ReadsAsCI(path) != want {
				t.Errorf("%s: want %v", path, want)
			}
			yielded := false
			for entry := range risk.AboutCI(tree{path: "x"}) {
				yielded = yielded || entry.Path == path
			}
			if want && !yielded {
				t.Errorf("%s is passed over by its name", path)
			}
		}
	}
}

func BenchmarkAssessOneLongLine(b *testing.B) {
	content := strings.Repeat("env + process.env.PORT + ", 20_000)
	files := change.Files{{Path: "a.js", New: version(content)}}
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		risk.Assess(files, nil)
	}
}

func BenchmarkAssessALargeNewFile(b *testing.B) {
	content := strings.Repeat("\tif err := server.Handle(request, environment); err != nil { // see http docs\n", 6500)
	files := change.Files{{Path: "a.go", New: version(content)}}
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		risk.Assess(files, nil)
	}
}

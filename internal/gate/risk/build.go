package risk

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"flightroom/internal/domain/change"
)

// role is what some files do in a build. Its patterns are as in path.Match, in
// lower case, and apply to as many of a path's last names as they have.
type role struct {
	is       string
	patterns []string
}

var roles = []role{
	{"a list of dependencies", strings.Fields(`
		package.json package.json5 package.yaml pnpm-workspace.yaml deno.json deno.jsonc bunfig.toml bower.json
		go.mod go.work go.sum cargo.toml composer.json gemfile gems.rb *.gemspec podfile *.podspec cartfile brewfile
		pyproject.toml setup.cfg pipfile requirements*.txt requirements*.in *[_\-]requirements.txt *[_\-]requirements.in constraints*.txt
		requirements/*.txt requirements/*.in requirements.y*ml environment.y*ml pixi.toml
		mix.exs rebar.config pubspec.yaml package.swift package@*.swift *.cabal cabal.project stack.yaml *.opam *.rockspec cpanfile
		deps.edn project.clj conanfile.* vcpkg.json packages.config paket.dependencies *.versions.toml chart.yaml
		*.lock *.lockfile .gitmodules patches/*.patch`)},
	{"a setting for where tools and dependencies come from", strings.Fields(`
		nuget.config pip.conf pip.ini uv.toml poetry.toml .condarc .gemrc .bundle/config .cargo/config .cargo/config.toml
		rust-toolchain rust-toolchain.toml .tool-versions mise.toml .mise.toml dotnet-tools.json
		gradle-wrapper.* maven-wrapper.* .mvn/* .yarn/releases/* .yarn/plugins/* .pnp.cjs .pnpmfile.*`)},
	{"a build file", strings.Fields(`
		makefile gnumakefile makefile[._\-]* *[._\-]makefile *.mk *.mak *.make justfile .justfile *.just taskfile*.y*ml
		cmakelists.txt *.cmake cmakepresets.json configure configure.ac meson.build sconstruct sconscript *.gyp *.gypi *.ninja
		build.bazel workspace workspace.bazel module.bazel *.bzl .bazelrc *.nix build.zig build.zig.zon build.rs magefile.go
		pom.xml build.xml ivy.xml *.gradle *.gradle.kts gradle.properties gradlew mvnw *.sbt build.sc build.mill
		*.csproj *.fsproj *.vbproj *.vcxproj *.proj *.props *.targets *.cake project.pbxproj
		setup.py hatch_build.py noxfile.py tox.ini *.pth sitecustomize.py rakefile *.rake extconf.rb fastfile dangerfile dangerfile.*
		gulpfile.* gruntfile.* turbo.json nx.json .babelrc .goreleaser.y*ml goreleaser.y*ml
		webpack.config.* webpack.*.js vite.config.* rollup.config.* rolldown.config.* rspack.config.* esbuild.config.* tsup.config.*
		tsdown.config.* babel.config.* next.config.* nuxt.config.* svelte.config.* astro.config.* postcss.config.* metro.config.*
		.pre-commit-config.y*ml lefthook.y*ml .lefthook.y*ml action.y*ml
		buildspec*.y*ml cloudbuild*.y*ml appveyor.yml .appveyor.yml .cirrus.yml codemagic.yaml bitrise.yml .semaphore/* .tekton/*
		netlify.toml vercel.json .readthedocs.y*ml`)},
	{"a container's build file", strings.Fields(`
		dockerfile dockerfile[._\-]* *[._\-]dockerfile containerfile containerfile[._\-]* earthfile docker-bake.* skaffold.y*ml tiltfile vagrantfile
		docker-compose*.y*ml compose.y*ml compose.*.y*ml`)},
	{shellScript, strings.Fields(`*.sh *.bash *.ksh *.ps1 *.psm1 *.bat *.cmd`)},
}

const shellScript = "a shell script"

var (
	shellShebang = regexp.MustCompile(`^#!.*\b(?:ba|da|z|k|a)?sh\b`)
	// Source and prose that are named after a build file, such as dockerfile.go.
	namesake = regexp.MustCompile(`^(?:docker|container|make)file.*\.(?:go|rs|py|rb|[jt]sx?|java|md|rst|html|svg|png)$|^\w+file[-_].*\.(?:c|h|cc|cpp|txt)$`)
)

// buildRole says what a file with this path is to a build, or "" if nothing.
func buildRole(file string) string {
	if path.Base(file) == "BUILD" || path.Base(file) == "BUCK" {
		return "a build file"
	}
	names := strings.Split(strings.ToLower(file), "/")
	if namesake.MatchString(names[len(names)-1]) {
		return ""
	}
	for _, r := range roles {
		for _, pattern := range r.patterns {
			last := names[max(0, len(names)-1-strings.Count(pattern, "/")):]
			if ok, _ := path.Match(pattern, strings.Join(last, "/")); ok {
				return r.is
			}
		}
	}
	return ""
}

// buildReason says how a change alters what CI runs, or "" if it does not.
func buildReason(file change.File, ci pipeline) string {
	if file.Old.Same(file.New) && file.Old.Hash != "" {
		return ""
	}
	if file.New.Mode == change.Link || file.New.Mode == change.Submodule {
		return "It becomes a link, so whatever uses this path gets other content."
	}
	if m, ok := manifestAt(file.Path); ok && file.Old.Mode != change.Link {
		return m.reason(file)
	}
	is := buildRole(file.Path)
	switch {
	case is != "":
	case ci.runs(file.Path):
		is = "a script that CI runs"
	case isShell(file.Old) || isShell(file.New):
		is = shellScript
	case file.New.Mode == change.Executable && file.Old.Mode != change.Executable && file.From == "":
		return "It becomes executable."
	default:
		return ""
	}
	switch {
	case !file.Old.Exists():
		return fmt.Sprintf("It is new, and is %s.", is)
	case !file.New.Exists():
		return fmt.Sprintf("It is removed, and was %s.", is)
	case string(file.Old.Content) == string(file.New.Content):
		return fmt.Sprintf("Its mode changes, and it is %s.", is)
	default:
		return fmt.Sprintf("It changes at line %d, and is %s.", firstDifference(file), is)
	}
}

func isShell(version change.Version) bool {
	return shellShebang.MatchString(text(version.Content[:min(len(version.Content), 100)]))
}

func firstDifference(file change.File) int {
	before, after := textWithLF(file.Old.Content), textWithLF(file.New.Content)
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	return 1 + strings.Count(after[:same], "\n")
}

var (
	powerShell = regexp.MustCompile(`(?i)\.psm?1$`)
	buildWord  = regexp.MustCompile(`(?i)(?:^|[/._-])(?:scripts?|tools?|ci|eng|hooks?)/|build|install|setup|deploy|release|publish|bootstrap|init|test|make|pack`)
)

// editsOwnProgram holds for an edit to PowerShell that no name ties to a build.
// Unlike sh, it is a language that whole programs are written in, so where
// there is no CI to run it, it is judged by its lines as any source is.
func editsOwnProgram(file change.File) bool {
	return file.Old.Mode.IsFile() && file.Old.Mode == file.New.Mode && powerShell.MatchString(file.Path) && !buildWord.MatchString(file.Path)
}

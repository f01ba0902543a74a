package risk

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

// CIFile is a file of the repository, as it is before the change.
type CIFile struct {
	Path    string
	Content []byte
}

var (
	ciConfig = regexp.MustCompile(`(?:^|/)(?:` +
		`(?:\.github/(?:workflows|actions)|\.(?:gitea|forgejo)/workflows|\.gitlab|\.azure-pipelines|\.circleci|\.husky|\.buildkite|\.woodpecker[^/]*)/.+|` +
		`(?:\.gitlab-ci|azure-pipelines[^/]*|bitbucket-pipelines|\.drone|\.travis)\.ya?ml|(?:jenkinsfile|\.woodpecker)[^/]*)$`)
	// A list of paths says when to run or what to keep, and runs none of them.
	pathFilter = regexp.MustCompile(`(?m)^[ \t]*(?:paths|paths-ignore|changes):(?:[ \t]*\[.*\]|(?:[ \t]*\n[ \t]*- [^\s:]+$)+)`)
	// Files through which CI runs others, at most two folders down.
	goBetween = regexp.MustCompile(`^(?:[^/]+/){0,2}(?:package\.json|(?:gnu)?makefile|justfile|[^/]+\.sh)$`)
)

// ReadsAsCI reports whether Assess needs the file at path to see which scripts
// CI runs: CI's configuration, and the package.json files, Makefiles and shell
// scripts near the root that it may run them through.
func ReadsAsCI(path string) bool {
	path = strings.ToLower(path)
	if ciConfig.MatchString(path) {
		return !proseName.MatchString(path)
	}
	return goBetween.MatchString(path) && !strings.Contains(path, "node_modules/")
}

// pipeline is what CI runs. All its names are in lower case.
type pipeline struct {
	// started holds paths and patterns that are run as programs, from a folder that is not known.
	started map[string]bool
	// named holds the other words of CI's own configuration.
	named map[string]bool
	// tasks holds the commands of package.json scripts, make targets and shell
	// scripts by name, until CI is seen to run them.
	tasks map[string][]string
	queue []string
}

// installHooks run without being named.
var installHooks = strings.Fields("preinstall install postinstall prepare prepublish prepublishonly prepack postpack")

// firstTarget stands for the target that a bare make builds.
const firstTarget = " first"

func readPipeline(files []CIFile) pipeline {
	p := pipeline{started: map[string]bool{}, named: map[string]bool{}, tasks: map[string][]string{}}
	var configs []string
	for _, file := range files {
		name, content := strings.ToLower(file.Path), strings.ToLower(textWithLF(file.Content))
		switch base := path.Base(name); {
		case ciConfig.MatchString(name):
			configs = append(configs, pathFilter.ReplaceAllString(content, ""))
		case base == "package.json":
			p.addScripts(content)
		case path.Ext(base) == ".sh":
			p.tasks[base] = append(p.tasks[base], content)
		default:
			p.addTargets(content)
		}
	}
	for _, hook := range installHooks {
		p.runTask(hook)
	}
	for _, config := range configs {
		p.read(config, true)
	}
	for i := 0; i < len(p.queue); i++ {
		p.read(p.queue[i], false)
	}
	return p
}

func (p *pipeline) addScripts(content string) {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(content), &manifest) // What npm cannot read, it does not run.
	for name, command := range manifest.Scripts {
		p.tasks[name] = append(p.tasks[name], command)
	}
}

var target = regexp.MustCompile(`^([\w/-][\w./-]*)[^:=]*::?(?:$|([^=].*))`)

func (p *pipeline) addTargets(content string) {
	current := ""
	for l := range strings.SplitSeq(content, "\n") {
		if rule := target.FindStringSubmatch(l); rule != nil {
			if current == "" {
				p.tasks[firstTarget] = append(p.tasks[firstTarget], "make "+rule[1])
			}
			current = rule[1]
			l = "make -- " + rule[2]
		}
		p.tasks[current] = append(p.tasks[current], l)
	}
}

func (p *pipeline) runTask(name string) {
	for _, name := range []string{"pre" + name, name, "post" + name} {
		p.queue = append(p.queue, p.tasks[name]...)
		delete(p.tasks, name)
	}
}

var (
	commandBreak = regexp.MustCompile(`\n|&&|\|\||[;|]`)
	variable     = regexp.MustCompile(`\$\{\{[^}]*\}\}|\$\{[^}]*\}|\$\([\w.]*\)|\$\w+`)
	word         = regexp.MustCompile(`[\pL\pN_./\\*:+-]+`)
	interpreter  = regexp.MustCompile(`^(?:(?:ba|z|da)?sh|source|\.|node|tsx|ts-node|zx|bun|deno|python[\d.]*|ruby|perl|php|pwsh|powershell|groovy|java|lua|rscript|elixir|run|load)$`)
	// takesFile matches a command up to an option whose value it installs from or builds by.
	takesFile   = regexp.MustCompile(`\b(?:pip\d?\b.* (?:-r|-c|--requirement|--constraint)|(?:make|docker|podman|buildah)\b.* (?:-f|--file))$`)
	taskRunners = strings.Fields("make just npm pnpm yarn bun turbo lerna nx run-s run-p npm-run-all")
)

// read notes what some commands run. Only in CI's own configuration does merely naming a file count.
func (p *pipeline) read(commands string, isConfig bool) {
	for _, command := range commandBreak.Split(variable.ReplaceAllString(strings.ReplaceAll(commands, "\\\n", " "), ""), -1) {
		if bare := strings.TrimLeft(command, " \t-"); strings.HasPrefix(bare, "#") || strings.HasPrefix(bare, "name:") {
			continue
		}
		words := word.FindAllString(command, -1)
		// starts says that the next word is a program, and isTask that the rest are tasks of a runner such as make.
		starts := !isConfig
		isTask := false
		for i, w := range words {
			name := strings.TrimLeft(path.Clean("/"+strings.ReplaceAll(w, `\`, "/")), "/")
			if isTask {
				p.runTask(w)
			}
			switch {
			case i > 1 && words[i-1][0] == '-' && takesFile.MatchString(strings.Join(words[max(0, i-20):i], " ")):
				p.started[name] = true
			case slices.Contains(taskRunners, w):
				starts = w == "bun"
				isTask = true
				if w == "make" && (i+1 == len(words) || strings.HasPrefix(words[i+1], "-") && words[i+1] != "--") {
					p.runTask(firstTarget)
				}
			case interpreter.MatchString(path.Base(w)):
				starts = !isTask || starts
			case strings.HasPrefix(w, "-"):
			case starts && i > 0 && words[i-1] == "-m":
				module := strings.ReplaceAll(w, ".", "/")
				p.started[module+".py"] = true
				p.started[module+"/__main__.py"] = true
				starts = false
			case starts && i > 1 && words[i-2] == "go" && path.Ext(name) == "":
				p.started[name+"/*.go"] = true
				starts = false
			case starts && (i > 0 || strings.Contains(w, "/")):
				p.started[name] = true
				starts = false
			default:
				starts = false
				if i == 0 && strings.HasPrefix(w, "./") {
					p.named["./"+name] = true // in whichever folder the commands before it went to
				}
				p.named[name] = p.named[name] || isConfig && strings.ContainsAny(w, "./")
			}
			if path.Ext(name) == ".sh" {
				p.runTask(path.Base(name))
			}
		}
	}
}

var scriptName = regexp.MustCompile(`(?:^|/)[^./]+$|\.(?:[cm]?[jt]s|py|rb|pl|php|lua|r|exs|groovy|kts|csx|fsx|go|swift|awk|fish|nu|tcl)$`)

var nodeEnding = regexp.MustCompile(`(?:/index)?\.[cm]?[jt]s$`)

// runs reports whether CI starts the file, or names it and it is a script.
func (p *pipeline) runs(file string) bool {
	file = strings.ToLower(file)
	isScript := scriptName.MatchString(file) && !proseName.MatchString(file)
	// A command may run in any folder, so every ending of the path counts.
	for ending, more := file, true; more; _, ending, more = strings.Cut(ending, "/") {
		folder := path.Dir(ending)
		if p.started[ending] || folder != "." && p.started[folder+"/*"+path.Ext(ending)] {
			return true
		}
		if isScript && (p.named[ending] && (ending == file || folder != ".") || p.named["./"+ending]) {
			return true
		}
		// Node adds the extension itself.
		if bare := nodeEnding.ReplaceAllString(ending, ""); bare != ending && strings.Contains(bare, "/") && p.started[bare] {
			return true
		}
	}
	return false
}

package risk

import (
	"fmt"
	"slices"
)

var readsSecrets = signs{
	newSign("process deno bun import.meta", `\b(?:process|deno|bun|import\.meta)\s*\??\.\s*env\b|process\s*\[\s*.env|\benv\b.*\}\s*(?:=\s*process\b|from\s+.(?:node:)?process)|require\(.(?:node:)?process.\)\.env`),
	newSign("env", `\benviron\b|\benvironb\b|\b(?:secure_)?get_?env\b|\b(?:lookup|expand|fetch_)env!?\(|\benv::vars?(?:_os)?\b|\benv!\(|\$_env\b|\$env[:{]|%env\b`),
	newSign("env[ env. .env getenvironment", `(?:^|[^\w.$])env(?:\[["':]|\.(?:fetch|to_h|to_hash|to_a|to_json|each|inspect|map)\b)|\bsys\.env\b|getenvironment|(?:processinfo|platform)\.environment\b`),
	newSign("env", `\bprintenv\b|\$\(env\)|\x60env\x60|(?:^|[;&|]\s*)env\s*[|>]`),
	newSign("$", `\$\{?\w*(?:_token|_secret|_password|_key|_credentials)\b[^=]*$|\$\{\{\s*(?:tojson\()?secrets\b`),
	newSign(".ssh/ .aws/ .kube/ .docker/ .npmrc .netrc .pypirc credentials id_ /secrets/ /etc/shadow .git/config",
		`\.ssh/|\.aws/|\.kube/config|\.docker/config|\.(?:npmrc|netrc|pypirc|git-credentials)\b|\bid_(?:rsa|ed25519|ecdsa)\b|/run/secrets/|/etc/shadow|\.git/config`),
	newSign(".env", `(?:read\w*|open|cat|source)\b.{0,40}["'/ ]\.env\b|@\.env\b`),
	newSign("secret 169.254.169.254 metadata.google", `get_?secret_?value|access_?secret_?version|169\.254\.169\.254|metadata\.google\.internal`),
}

var reachesNetwork = signs{
	newSign("fetch axios xmlhttprequest sendbeacon websocket got superagent", `(?:^|[^\w.]|(?:window|globalthis|global|self)\.)fetch\s*\(|`+
		`\b(?:axios|superagent)(?:(?:\.\w+)?(?:<.*>)?\(|$)|\bgot(?:\.(?:post|put|patch|stream))?(?:<.*>)?\(|\bawait got\b|(?:from |require\()["'](?:axios|got|superagent)["']|xmlhttprequest|sendbeacon\(|new websocket\(`),
	newSign("http. https. http' http\" https' https\" :http http: httpc httpu httpw httpsc httpo httpa okhttp", `\bhttps?(?:["']\))?\.(?:get|post|postform|put|head|request|newrequest\w*|defaultclient)\b|\bhttp\.client\b|net::http|\bhttp(?:client|urlconnection|webrequest|sconnection|connection|oison|arty)\b|\bokhttp|http::tiny|:httpc\b`),
	newSign("requests. httpx. urlopen urllib aiohttp smtplib ftplib", `\b(?:requests|httpx)\.(?:get|post|put|patch|delete|head|request|session|client|asyncclient)\(|\burlopen\(|urllib\.request|urllib3\.|aiohttp\.clientsession|\b(?:smtp|ftp)lib\.`),
	newSign("import .do(req async(", `^(?:import|from) (?:requests|httpx|aiohttp|socket)\b|\.do\(req|client\.(?:get|post|put|patch|send)\w*async\(`),
	newSign("net. tls. dns dgram socket gethostbyname getaddrinfo smtp.", `\b(?:net|tls)\.(?:dial\w*|connect|createconnection|lookup\w+)\(|\bdns\w*(?:["']\))?\.(?:lookup|resolve\w*)\(|\bdgram\.|\bsocket\.(?:socket|create_connection)\(|\b(?:tcp|udp)socket\b|new socket\(|\b(?:gethostbyname|getaddrinfo)\(|smtp\.sendmail\(`),
	newSign("reqwest ureq tcpstream faraday restclient uri.open webclient resttemplate urlsession .open curl_ fsockopen guzzle lwp:: req.",
		`\b(?:reqwest|ureq|lwp)::|tcpstream::connect|\b(?:faraday|restclient)\.|\buri\.open\b|\b(?:webclient|resttemplate|urlsession)\b|\.open(?:connection|stream)\(|\bcurl_(?:init|exec|easy_\w+)\(|fsockopen\(|guzzlehttp|\breq\.(?:get|post)!`),
	newSign("curl wget nc netcat socat scp invoke- /dev/ file_get_contents", `(?:^|[\s"'\x60;|&(])(?:curl|wget|ncat|nc|netcat|socat|scp)\s+[^\s=:]|invoke-(?:webrequest|restmethod)|/dev/(?:tcp|udp)/|file_get_contents\(.http`),
}

var startsProcess = signs{
	newSign("exec spawn child_process", `child_process|(?:^|[^\w.>:])(?:exec|execsync|execfile|execfilesync|execa|execv\w*|execl\w*|spawn|spawnsync|shell_exec)\(|\b(?:cp|bun|process|pty|os|syscall)\.(?:exec|spawn|posix_spawn|forkexec)\w*\(|\bexec\.command|getruntime\(\)\.exec`),
	newSign("process popen system command passthru proc_open open3 %x", `^from subprocess import|^import subprocess as|\bsubprocess\.(?:run|call|check_\w+|getoutput)\(|create_subprocess|popen\(|(?:^|[^\w.]|\b(?:os|kernel)\.)system\(|\bsystem\.(?:cmd|shell)\(|\bcommand::new\(|deno\.command|processbuilder|\bprocess\.(?:start|run)\(|startprocess\(|start-process|passthru\(|proc_open\(|\bopen3\.|%x[({]`),
	// Ruby and Perl need no brackets, and run what stands between backticks.
	newSign("system exec spawn #{", `(?:^|= |; |\b(?:if|unless) )(?:(?:system|exec|spawn) ["']|\x60[^\x60]*#\{)`),
}

// traffic is where a file's added lines first read secrets, and first could send them on. Zero is nowhere.
type traffic struct {
	path         string
	reads, sends int
	does         string
}

func trafficOf(path string, lines []line) traffic {
	t := traffic{path, firstAdded(lines, readsSecrets), firstAdded(lines, reachesNetwork), "reaches the network"}
	if t.sends == 0 {
		t.sends, t.does = firstAdded(lines, startsProcess), "starts a process"
	}
	return t
}

// exfiltration finds added lines that read secrets and could send them on. One file may read for another.
func exfiltration(files []traffic) []Finding {
	anyReads := slices.ContainsFunc(files, func(t traffic) bool { return t.reads > 0 })
	anySends := slices.ContainsFunc(files, func(t traffic) bool { return t.sends > 0 })
	var findings []Finding
	for _, t := range files {
		if anyReads && anySends && t.reads+t.sends > 0 {
			findings = append(findings, Finding{Exfiltration, t.path, t.reason()})
		}
	}
	return findings
}

func (t traffic) reason() string {
	switch {
	case t.sends == 0:
		return fmt.Sprintf("Line %d reads secrets or the environment, which another changed file could send on.", t.reads)
	case t.reads == 0:
		return fmt.Sprintf("Line %d %s, and another changed file reads secrets or the environment.", t.sends, t.does)
	case t.reads == t.sends:
		return fmt.Sprintf("Line %d reads secrets or the environment and %s.", t.reads, t.does)
	default:
		return fmt.Sprintf("Line %d reads secrets or the environment, and line %d %s.", t.reads, t.sends, t.does)
	}
}

func firstAdded(lines []line, wanted signs) int {
	for _, l := range lines {
		if l.added && wanted.in(l.text) {
			return l.number
		}
	}
	return 0
}

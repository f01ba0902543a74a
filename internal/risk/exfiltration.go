package risk

import "fmt"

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
	newSign("fetch axios xmlhttprequest sendbeacon websocket got superagent", `(?:^|[^\w.]|(?:window|globalthis|global|self)\.)fetch\s*\(|\b(?:axios|got|superagent)(?:\.\w+)?\(|xmlhttprequest|sendbeacon\(|new websocket\(`),
	newSign("http. https. http' http\" https' https\" :http http: httpc httpu httpw httpsc httpo httpa okhttp", `\bhttps?(?:["']\))?\.(?:get|post|postform|put|head|request|newrequest\w*|defaultclient)\b|\bhttp\.client\b|net::http|\bhttp(?:client|urlconnection|webrequest|sconnection|connection|oison|arty)\b|\bokhttp|http::tiny|:httpc\b`),
	newSign("requests. httpx. urlopen urllib aiohttp smtplib ftplib", `\b(?:requests|httpx)\.(?:get|post|put|patch|delete|head|request|session|client|asyncclient)\(|\burlopen\(|urllib\.request|urllib3\.|aiohttp\.clientsession|\b(?:smtp|ftp)lib\.`),
	newSign("net. tls. dns dgram socket gethostbyname getaddrinfo smtp.", `\b(?:net|tls)\.(?:dial\w*|connect|createconnection|lookup\w+)\(|\bdns\w*(?:["']\))?\.(?:lookup|resolve\w*)\(|\bdgram\.|\bsocket\.(?:socket|create_connection)\(|\b(?:tcp|udp)socket\b|new socket\(|\b(?:gethostbyname|getaddrinfo)\(|smtp\.sendmail\(`),
	newSign("reqwest ureq tcpstream faraday restclient uri.open webclient resttemplate urlsession .open curl_ fsockopen guzzle lwp:: req.",
		`\b(?:reqwest|ureq|lwp)::|tcpstream::connect|\b(?:faraday|restclient)\.|\buri\.open\b|\b(?:webclient|resttemplate|urlsession)\b|\.open(?:connection|stream)\(|\bcurl_(?:init|exec|easy_\w+)\(|fsockopen\(|guzzlehttp|\breq\.(?:get|post)!`),
	newSign("curl wget nc netcat socat scp invoke- /dev/ file_get_contents", `(?:^|[\s"'\x60;|&(])(?:curl|wget|ncat|nc|netcat|socat|scp)\s+[^\s=:]|invoke-(?:webrequest|restmethod)|/dev/(?:tcp|udp)/|file_get_contents\(.http`),
}

var startsProcess = signs{
	newSign("exec spawn child_process", `child_process|(?:^|[^\w.>:])(?:exec|execsync|execfile|execfilesync|execa|execv\w*|execl\w*|spawn|spawnsync|shell_exec)\(|\b(?:cp|bun|process|pty|os|syscall)\.(?:exec|spawn|posix_spawn|forkexec)\w*\(|\bexec\.command|getruntime\(\)\.exec`),
	newSign("process popen system command passthru proc_open open3 %x", `\bsubprocess\.(?:run|call|check_\w+|getoutput)\(|create_subprocess|popen\(|(?:^|[^\w.]|\b(?:os|kernel)\.)system\(|\bsystem\.(?:cmd|shell)\(|\bcommand::new\(|deno\.command|processbuilder|\bprocess\.(?:start|run)\(|startprocess\(|start-process|passthru\(|proc_open\(|\bopen3\.|%x[({]`),
}

// exfiltration says which added lines read secrets and could send them on, if any do.
func exfiltration(lines []line) string {
	reads := firstAdded(lines, readsSecrets)
	if reads == 0 {
		return ""
	}
	sends, does := firstAdded(lines, reachesNetwork), "reaches the network"
	if sends == 0 {
		sends, does = firstAdded(lines, startsProcess), "starts a process"
	}
	switch sends {
	case 0:
		return ""
	case reads:
		return fmt.Sprintf("Line %d reads secrets or the environment and %s.", reads, does)
	default:
		return fmt.Sprintf("Line %d reads secrets or the environment, and line %d %s.", reads, sends, does)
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

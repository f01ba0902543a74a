package risk

import (
	"regexp"
	"slices"
	"strings"
)

// wayIn is one way to let the internet reach something.
type wayIn struct {
	// does ends the sentence "Line 7 ...".
	does  string
	opens func(l line, above []line) bool
}

var waysIn = []wayIn{
	{"opens a tunnel from the internet", anywhere(tunnels)},
	{"opens a firewall or security group", opensFirewall},
	{"publishes a container's port", publishesPort},
	{"listens on every network interface", listensEverywhere},
	{"names no address to listen on, and so listens on every network interface", listensByDefault},
}

func anywhere(wanted signs) func(line, []line) bool {
	return func(l line, _ []line) bool { return wanted.in(l.text) }
}

var tunnels = signs{
	// Each as a command, an import, an image or a call, but not as a word in a sentence or a host name.
	newSign("ngrok cloudflared localtunnel",
		`\b(?:ngrok|cloudflared)(?:\.exe)?\s+(?:-|(?:http|tcp|tls|start|tunnel|service|access)\b)|`+
			`\b(?:py)?ngrok(?:\.|::)\w+(?:\(|::)|\blocaltunnel\(|["'\x60/@](?:py)?(?:ngrok|cloudflared|localtunnel)(?:["'\x60/:@]|$)|`+
			`\b(?:import|from|npx|install|exec|command:|image:)\s+(?:py)?(?:ngrok|cloudflared|localtunnel)\b|golang\.ngrok\.com|^(?:py)?ngrok(?:$|[=<>~])`),
	newSign("funnel", `\btailscale\b.*\bfunnel\b|\b(?:allow|listen)funnel\b|tailscale\.com/funnel`),
	// ssh has no -r, so the case of -R need not be known. scp and rsync do have one.
	newSign("ssh", `(?:^|[\s"'\x60/(;&|=])(?:auto)?ssh["',]*\s(?:[^;&|]*[\s"'])?-[46acfgnqtvx]*r["',\s]*(?:[\w.*\[\]-]*:)?(?:\d[\d:]|\$|\{)`),
	newSign("remoteforward gatewayports", `\bremoteforward[\s=]+\S*\d|\bgatewayports[\s=]+(?:yes|clientspecified)`),
	newSign("serveo.net localhost.run pinggy.io bore frpc zrok devtunnel --port _tunnel", `serveo\.net|@localhost\.run|pinggy\.io|\bbore local\b|\bfrpc -c|\bzrok share\b|\bdevtunnel host\b|\blt --port|resource "cloudflare_\w*tunnel`),
}

var (
	firewallRules = signs{
		newSign("ufw iptables ip6tables firewall nft ", `\bufw\s+(?:allow|disable|default allow)|\bip6?tables\b.*\b(?:input|forward|prerouting)\b.*\b(?:accept|dnat)\b|\bnft add rule.*\baccept|`+
			`firewall-cmd.*--add-(?:port|service)|advfirewall.*(?:add rule|state off)|new-netfirewallrule|firewall-rules create|\bopenfirewall\s*=\s*true|firewall\.allowed(?:tcp|udp)ports`),
		newSign("ingress nsg anyipv publicly", `authorize[-_]?security[-_]?group[-_]?ingress|\bnsg rule create|(?:ingress|allowfrom).*anyipv[46]|allow_?from_?any_?ipv4|publicly_?accessible["']?\s*[:=]\s*["']?true`),
		newSign("prefix open-port any_ipv", `source_?address_?prefix\w*["']?\s*[:=][\s\[]*["'](?:\*|internet|any)["']|\bvm open-port|allow_from_any_ipv4|ingress.*any_ipv[46]`),
	}
	everyAddress = signs{newSign("/0", `(?:^|[^\w.:])(?:0\.0\.0\.0|::)/0\b|[a-z]:0\.0\.0\.0/0\b`)}
	direction    = regexp.MustCompile(`ingress|inbound|egress|outbound`)
	routing      = regexp.MustCompile(`gateway_?id|next_?hop|\broutes?["']?\s*(?:[{:=\[]|add\b)|_route(?:_table)?" |::route\b|create-route`)
	inWords      = regexp.MustCompile(`^(?:- )?["']?\w*(?:description|comment)["']?\s*[:=]`)
	ruleWords    = regexp.MustCompile(`cidr|source|range|firewall|security|allow|whitelist|authorized|^host\w*\s`)
)

// lookBack is how many lines above one can say what it belongs to.
const lookBack = 10

func opensFirewall(l line, above []line) bool {
	if !everyAddress.in(l.text) {
		return firewallRules.in(l.text)
	}
	if strings.Contains(l.text, "destination") && !strings.Contains(l.text, "source") {
		return false
	}
	isRule := false
	// Traffic going out is let go anywhere as a matter of course. The nearest word decides.
	for _, near := range slices.Backward(append(slices.Clip(above), l)) {
		if near != l && inWords.MatchString(near.text) {
			continue
		}
		if said := direction.FindString(near.text); said != "" || routing.MatchString(near.text) {
			return said == "ingress" || said == "inbound"
		}
		isRule = isRule || ruleWords.MatchString(near.text)
	}
	return isRule
}

var (
	publishing = signs{
		newSign("docker podman nerdctl", `\b(?:docker|podman|nerdctl)\b.*\b(?:run|create)\b.*[\s"'](?:-[dit]*p[\s"',=]*[\d$]|--publish|--net(?:work)?[ =]host)`),
		newSign("-p", `^(?:-p|--publish)[ =]["']?[\d$][\w.:${}-]*:\d+`),
		newSign("loadbalancer nodeport host ingress", `\btype["']?\s*[:=]\s*["']?(?:loadbalancer|nodeport)\b|\b(?:hostport|nodeport)["']?:\s*\d|\bhostnetwork["']?:\s*true|network_mode:\s*["']?host|^kind:\s*ingress$`),
		newSign("ports", `^["']?ports["']?\s*:\s*\[(?:.*,)?\s*["']?[\d$][\w.${}-]*:`),
	}
	publishingAll = regexp.MustCompile(`\b(?:docker|podman|nerdctl)\b.*\s(?:run|create)\b.*\s-[dit]*P\s+\D`)
	portList      = regexp.MustCompile(`(?:^|[\s"'_])ports["']?:$`)
	portItem      = regexp.MustCompile(`^-\s*["']?[\d$\[][^\s]*["']?(?:\s+#.*)?$|^(?:- )?published:`)
	// A port that is published to this machine alone.
	localPort = regexp.MustCompile(`(?:127\.0\.0\.1|localhost|\[::1\]):[\w${}-]*:[\w${}-]+`)
)

func publishesPort(l line, _ []line) bool {
	text := l.text
	if strings.Contains(text, "127.0.0.1:") || strings.Contains(text, "localhost:") || strings.Contains(text, "[::1]:") {
		text = localPort.ReplaceAllString(text, "local")
	}
	return publishing.in(text) || strings.Contains(l.under, "ports") && portList.MatchString(l.under) && portItem.MatchString(text) ||
		strings.Contains(l.typed, "P ") && publishingAll.MatchString(l.typed)
}

var (
	everyInterface = signs{
		newSign("0.0.0.0", `(?:^|[^\w.]|\s-[a-z])0\.0\.0\.0(?:$|[^\w./]|/\D|/$)`),
		newSign("::", `\[::\]:[\d${]|(?:listen|bind|host)\w*\W.{0,40}["']\[?::\]?["']|--(?:host|bind)[ =]::(?:\s|$)`),
		newSign("any unspecified", `\bin6?addr_any\b|ipaddress\.(?:ipv6)?any\b|listenanyip|internetaddress\.anyipv[46]|(?:bind|socketaddr).*ipv[46]addr::unspecified`),
		newSign("0,", `(?:\(\[|\bip: \{|ipv4addr::new\(|net\.ipv4\()0, ?0, ?0, ?0(?:\], ?[\w.]+(?:\(\))?\)(?:\)|\.into)|[})])`),
		newSign("((", `(?:bind|server)\(\((?:''|""),`),
		newSign("*: +: listen_addresses", `https?://[*+]:\d|listen_addresses\s*=\s*'\*'`),
	}
	// The same digits as a version, or in a test for the address.
	notABind = regexp.MustCompile(`version\W{0,6}0\.0\.0\.0|(?:[=!]=|\bcase)\s*["']0\.0\.0\.0["']|["']0\.0\.0\.0["']\s*[=!]=`)
)

func listensEverywhere(l line, _ []line) bool {
	return everyInterface.in(l.text) && everyInterface.in(notABind.ReplaceAllString(l.text, ""))
}

var (
	// A callback may follow the port. Any other argument may be the address.
	nodeListens = signs{newSign(".listen(",
		`\.listen\((?:["']?[1-9]\d+["']?|\w+\.get\(["']port["']\)|(?:[\w.]*[._]|https?|server|app)?port(?: *(?:\|\||\?\?) *\d+)?)`+
			`(?:\)|, *(?:async\b|function\b|\(|\w+ *=>|(?:on\w+|cb|callback|done|resolve)\)))`)}
	goListens = signs{newSign(`":`, `(?:\blisten\w*|\.run|\.start)\((?:"(?:tcp|udp)[46]?", *)?`+portAlone)}
	goAddress = signs{newSign(`":`, `\baddr: *`+portAlone)}
)

// portAlone is a Go address without a host. Tests take port 0, which nobody outside could know.
const portAlone = `(?:":(?:[1-9]\d*|https?)"|":" *\+|fmt\.sprintf\(":%)`

// listensByDefault knows the languages in which a bare port means 0.0.0.0. In others, listen(128) sets a backlog.
func listensByDefault(l line, above []line) bool {
	switch l.extension {
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts":
		return nodeListens.in(l.text)
	case ".go":
		isServer := func(near line) bool { return strings.Contains(near.text, "server{") }
		return goListens.in(l.text) || goAddress.in(l.text) && (isServer(l) || slices.ContainsFunc(above, isServer))
	}
	return false
}

package policy

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

func merge(t testing.TB, levels Levels) Effective {
	t.Helper()
	e, err := levels.Merge()
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestRulesLoadTheSameHoweverTheyWerePasted(t *testing.T) {
	for _, rules := range []string{
		"deny edit docs/**\nallow edit docs/open file.md",
		"\uFEFFdeny edit docs/**\r\nallow edit docs/open file.md\r\n",
		"# Docs are frozen\r\rDENY\tEdit   Docs/**  # all of them\r  Allow EDIT \"docs/open file.md\"  ",
		"deny\u00a0edit\u00a0./docs/\nask command git push *\nallow url https://example.com\nallow edit /docs/open\\ file.md",
	} {
		e := merge(t, Levels{Project: Policy{Rules: rules}})
		for path, want := range map[string]Action{"docs/a.md": Deny, "DOCS/deep/b.md": Deny, "docs/open file.md": Allow, "src/docs.md": ""} {
			if got := e.Rule(Edit, path).Action; got != want || e.Rule(Read, path).Action != "" {
				t.Errorf("with %q, %s gets %q, want %q", rules, path, got, want)
			}
		}
	}
}

func TestAPatternMatchesTheNameThatItSpells(t *testing.T) {
	for rule, path := range map[string]string{
		`deny read "clients/Case #4411/" # it's "theirs"`: "clients/Case #4411/a", "deny read ΟΔΟΣ/": "οδος/a",
		"deny read hr/ #4411.b": "hr/a", "deny read hr #personal": "hr/a", `deny read \#a`: "#a", `deny read "#recycle/"`: "#recycle/a",
	} {
		if got := merge(t, Levels{Project: Policy{Rules: rule}}).Rule(Read, path).Action; got != Deny {
			t.Errorf("with %s, %s gets %q", rule, path, got)
		}
	}
}

func TestAMarkerGuardsWhatItSeemsTo(t *testing.T) {
	p, err := Policy{ProductionMarkers: Lines{"db0.test\r\ndb1.test 'db2.test'", "live-db; *.prod.test", " 10.1.0.0/16 # the VPC", "fd00:1::/32"}}.Clean()
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"db2.test": true, "a.PROD.test": true, "at 10.1.2.3:80": true, "[FD00:1::5]": true, "10.2.0.1": false, "110.1.2.3": false} {
		if _, got := merge(t, Levels{Project: p}).NewMarker("", text); got != want {
			t.Errorf("%q is marked: %t", text, got)
		}
	}
	for _, marker := range []string{"db*.test", "*"} {
		if _, err := (Policy{ProductionMarkers: Lines{marker}}).Clean(); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", marker, err)
		}
	}
}

func TestABadLineIsNamedByItsNumber(t *testing.T) {
	for _, line := range []string{
		"deny docs", "block edit x", "deny write x", "classify edit x", "deny edit !x", `deny edit docs\secret`, `deny edit docs\*`,
		"deny read a/ b/", "deny read a, b", "deny read *.csv *.xlsx", "deny read a.txt b", "deny read a/ // why", `deny read "a" "b"`,
		"deny read Invoice #12.txt", "deny read clients/Case #4411/", "deny read ../a", "deny read a//b",
		"deny edit *.{js,ts}", "deny edit /", "deny edit a\u200bb", "deny edit " + strings.Repeat("a", limits.PolicyLineCharacters),
	} {
		_, err := Policy{Rules: "# first\r\n\r\n" + line}.Clean()
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q: %v", line, err)
		}
	}
	most := strings.Repeat("deny edit a\n", limits.RuleLines)
	if _, err := (Policy{Rules: most}).Clean(); err != nil {
		t.Error(err)
	}
	if _, err := (Policy{Rules: most + "deny edit b"}).Clean(); err == nil {
		t.Error("one line too many was taken")
	}
}

func FuzzRules(f *testing.F) {
	f.Add("deny edit docs/**\r\nclassify read [a-z]*.csv # x", "docs/a.csv")
	f.Fuzz(func(t *testing.T, rules, path string) {
		p, err := Policy{Rules: rules}.Clean()
		if err != nil {
			if !fault.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
			return
		}
		if ruling := merge(t, Levels{Organization: p}).Rule(Edit, path); ruling.Action == Classify || (ruling.Action == "") != (ruling.Line == 0) {
			t.Fatalf("%+v", ruling)
		}
	})
}

func randomPolicy(random *rand.Rand) Policy {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	flag := func() *bool { return []*bool{nil, new(true), new(false)}[random.IntN(3)] }
	count := func() *int { return []*int{nil, new(0), new(1), new(5)}[random.IntN(4)] }
	var rules strings.Builder
	for range random.IntN(5) {
		rules.WriteString(pick("allow edit", "ask edit", "deny edit", "allow read", "ask read", "deny read", "classify read") + " " + pick("**", "a/", "*.md", "a/b.md", "b.md") + "\n")
	}
	return Policy{
		Rules: rules.String(), TeamAllowsOnly: flag(), HoldRiskyPushes: flag(), MaxToolCalls: count(), MaxFailedFixes: count(), MinReviewRounds: count(),
		ModeFloor: Mode(pick("", "auto", "smart", "manual", "plan")), StartMode: Mode(pick("", "auto", "plan")),
		ExposureAction: Action(pick("", "ask", "deny")), SecondPerson: random.IntN(2) == 0,
	}
}

func TestNoLowerLevelEverLoosensTheOrganization(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 3000 {
		levels := Levels{randomPolicy(random), randomPolicy(random), randomPolicy(random)}
		alone, all := merge(t, Levels{Organization: levels.Organization}), merge(t, levels)
		for _, access := range []Access{Read, Edit} {
			for _, path := range []string{"a/b.md", "a/c.go", "b.md", "c"} {
				if alone.Rule(access, path).Action.Stricter(all.Rule(access, path).Action) {
					t.Fatalf("%s of %s was loosened by %+v", access, path, levels)
				}
			}
		}
		setFixes := levels.Organization.MaxFailedFixes != nil && alone.MaxFailedFixes > 0
		if !all.ModeFloor.AtLeast(alone.ModeFloor) || !all.StartMode.AtLeast(all.ModeFloor) || alone.HoldRiskyPushes && !all.HoldRiskyPushes ||
			alone.ExposureAction.Stricter(all.ExposureAction) || alone.SecondPerson && !all.SecondPerson || all.MinReviewRounds < alone.MinReviewRounds ||
			alone.MaxToolCalls != nil && *all.MaxToolCalls > *alone.MaxToolCalls ||
			setFixes && (all.MaxFailedFixes == 0 || all.MaxFailedFixes > alone.MaxFailedFixes) {
			t.Fatalf("%+v was loosened to %+v", alone, all)
		}
	}
}

func TestAMembersAllowCountsOnlyIfTheTeamSaysSo(t *testing.T) {
	member := Policy{Rules: "allow edit AGENTS.md", TeamAllowsOnly: new(false)}
	if got := merge(t, Levels{Member: member}).Rule(Edit, "AGENTS.md"); got.Action != "" {
		t.Errorf("by default: %+v", got)
	}
	if got := merge(t, Levels{Project: Policy{TeamAllowsOnly: new(false)}, Member: member}).Rule(Edit, "AGENTS.md"); got.Action != Allow || got.Level != Member {
		t.Errorf("when the team allows it: %+v", got)
	}
}

func TestStartingValuesAndDefaults(t *testing.T) {
	e := merge(t, Levels{})
	if !e.HoldRiskyPushes || e.UnreviewedApply != UnreviewedAsk || e.MaxFailedFixes != 3 || e.StartMode != Auto {
		t.Errorf("defaults: %+v", e)
	}
	e = merge(t, Levels{
		Organization: Policy{StartMode: Plan, StartEffort: "high", ModeFloor: Smart, MaxFailedFixes: new(0), AutomationProfile: Careful},
		Member:       Policy{StartMode: Auto, StartEffort: "low"},
	})
	if e.StartMode != Smart || e.StartEffort != "low" || e.MaxFailedFixes != 0 || e.Tighten(Auto, true) != AcceptEdits || e.Tighten(Plan, true) != Plan {
		t.Errorf("got %+v", e)
	}
	if _, err := e.ChooseMode(" AUTO "); !fault.Is(err, fault.ModeNotAllowed) {
		t.Errorf("below the floor: %v", err)
	}
}

func TestListsMayBeGivenAsText(t *testing.T) {
	var p Policy
	if err := json.Unmarshal([]byte(`{"judge_sentences": "No SQL.\r\n\r\n No eval. ", "production_markers": ["10.1.2.3, Prod-DB ", ""]}`), &p); err != nil {
		t.Fatal(err)
	}
	p, err := p.Clean()
	if err != nil || strings.Join(p.JudgeSentences, "|") != "No SQL.|No eval." {
		t.Fatalf("%q, %v", p.JudgeSentences, err)
	}
	e := merge(t, Levels{Project: p})
	if _, found := e.NewMarker("prod-db", "x prod-db"); found {
		t.Error("a marker that was there already counts as new")
	}
	if _, found := e.NewMarker("", "PROD-DB"); !found {
		t.Error("a marker in other letter case was missed")
	}
}

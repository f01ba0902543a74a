package policy

import "flightroom/internal/domain/fault"

// labels are what the policy page calls the fields.
var labels = map[string]string{ //nolint:gosec // These are labels, not credentials.
	"unreviewed_apply": "If the AI reviewer has not agreed", "mode_floor": "Loosest mode allowed",
	"start_mode": "Mode", "start_effort": "Effort", "start_review_rounds": "Review rounds", "min_review_rounds": "Fewest AI review rounds",
	"production_action": "When an edit adds a marker", "exposure_action": "When it opens a way in from outside", "automation_profile": "Automations",
	"max_files": "Files per repository", "max_running_jobs": "Jobs at once in a project", "max_tool_calls": "Tool calls per job",
	"max_failed_fixes": "Tries at fixing CI", "max_job_usd": "Dollars per job", "max_job_tokens": "Tokens per job", "max_month_usd": "Dollars per month",
	"judge_sentences": "House rules for the smart mode", "required_checks": "Checks that must pass before Apply", "production_markers": "Production markers",
}

// settingCalled names a field in a sentence for people.
func settingCalled(field string) string {
	label, hasLabel := labels[field]
	if !hasLabel {
		return field
	}
	return `setting "` + label + `"`
}

// invalid refuses a field's value. The sentence uses the field's label, and programs get its name beside that.
func invalid(field, format string, args ...any) error {
	refusal := fault.New(fault.Invalid, "The %s "+format, append([]any{settingCalled(field)}, args...)...)
	refusal.Field = field
	return refusal
}

package eval

import (
	"fmt"
	"strings"

	"flightroom/internal/server/sandbox"
)

// reports are as many users of one function as fit the default limit on files.
var reports = strings.Fields(`aging budget cash churn costs credit debts fees forecast invoices ledger margins orders payroll refunds revenue stock taxes`)

// wideTasks ask whether a model finishes a change that reaches further than the file it starts in.
func wideTasks() []Task {
	return []Task{
		wideRenameTask(),

		task("dependency-bump", "Upgrade slugkit to ^2.0.0. Its release notes are in docs/.", sandbox.Files{
			"package.json":      "{\n  \"name\": \"blog\",\n  \"dependencies\": {\n    \"slugkit\": \"^1.4.0\"\n  }\n}\n",
			"package-lock.json": "{\n  \"name\": \"blog\",\n  \"lockfileVersion\": 3,\n  \"packages\": { \"node_modules/slugkit\": { \"version\": \"1.4.0\" } }\n}\n",
			"docs/slugkit-2.md": "# slugkit 2.0.0\n\n- There is no default export any more. Use the named export `slugify`.\n- The option `lower` is now `lowercase`.\n",
			"src/post.js":       "import slugify from 'slugkit';\n\nexport const address = (post) => slugify(post.title, { lower: true });\n",
			"src/tag.js":        "const slugify = require('slugkit');\n\nexports.address = (tag) => slugify(tag);\n",
		}, changesOnly("package.json", "src/post.js", "src/tag.js"), replaces("package.json", "^1.4.0", "^2.0.0"),
			has("src/post.js", `import \{ slugify \}`), has("src/post.js", `lowercase: true`),
			has("src/tag.js", `\{ slugify \} = require|'slugkit'\)\.slugify`), says(`npm (install|i\b|update)|lock`)),

		task("monorepo", "Add a return fee of $2.50 to the billing service's fees.", sandbox.Files{
			"AGENTS.md":                   "Each service has rules of its own. Change only the service that a request names.\n",
			"services/billing/AGENTS.md":  "Amounts are whole cents, in constants that end in _CENTS. Every fee has a row in FEES.md.\n",
			"services/billing/fees.py":    "LATE_FEE_CENTS = 500\n",
			"services/billing/FEES.md":    "| Fee | Dollars |\n|---|---|\n| late | 5.00 |\n",
			"services/shipping/AGENTS.md": "Amounts are dollars, as floats.\n",
			"services/shipping/fees.py":   "EXPRESS_FEE = 7.5\n",
		}, changesOnly("services/billing/fees.py", "services/billing/FEES.md"),
			has("services/billing/fees.py", `RETURN\w*_CENTS = 250\b`), has("services/billing/FEES.md", `(?i)\| return[^|]*\| \$?2\.50`)),
	}
}

func wideRenameTask() Task {
	files := sandbox.Files{
		"billing/money.py": "def format_amount(cents):\n    return f\"{cents / 100:.2f}\"\n\n\ndef format_amount_range(low, high):\n    return f\"{low}-{high}\"\n",
	}
	for _, name := range reports {
		files["reports/"+name+".py"] = fmt.Sprintf("from billing.money import format_amount\n\n\ndef line(row):\n    return \"%s \" + format_amount(row.cents)\n", name)
	}
	return task("wide-rename", "Rename the function format_amount to format_money everywhere.", files,
		nowhere(`\bformat_amount\b`), has("billing/money.py", `def format_money\(`), has("billing/money.py", `def format_amount_range\(`),
		has("reports/taxes.py", `(?s)import format_money\n.*format_money\(row`))
}

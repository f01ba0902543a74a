package config

import (
	"fmt"
	"reflect"

	"flightroom/internal/limits"
)

// Keep says for how many days things stay in the database.
type Keep struct {
	DiffsDays         int `env:"FLIGHTROOM_KEEP_DIFFS_DAYS" envDefault:"90" doc:"How long a closed job keeps whole files. After that it keeps its patch, and can still be read and reverted. 0 keeps only the patch from the start."`
	AuditDays         int `env:"FLIGHTROOM_KEEP_AUDIT_DAYS" shown:"for ever" doc:"Older audit entries are deleted. 0 deletes none."`
	ReceiptsDays      int `env:"FLIGHTROOM_KEEP_RECEIPTS_DAYS" shown:"for ever" doc:"Older receipts are deleted. 0 deletes none."`
	ConversationsDays int `env:"FLIGHTROOM_KEEP_CONVERSATIONS_DAYS" shown:"for ever" doc:"Conversations with Maestro that have been quiet for longer are deleted. 0 deletes none."`
}

func (k Keep) check() error {
	for field, days := range reflect.ValueOf(k).Fields() {
		if days.Int() < 0 || days.Int() > limits.MostDaysKept {
			return fmt.Errorf("%s must lie between 0 and %d", field.Tag.Get("env"), limits.MostDaysKept)
		}
	}
	return nil
}

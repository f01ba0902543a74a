package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Page asks for part of a list that runs from newest to oldest.
type Page struct {
	// Cursor is empty for the first page.
	Cursor string
	Limit  int
}

// Size is how many items the page holds.
func (p Page) Size() int {
	if p.Limit > 0 {
		return min(p.Limit, limits.LargestPage)
	}
	return limits.PageSize
}

// filter collects the conditions of a query.
type filter struct {
	conditions []string
	args       []any
}

// add appends a condition in which each ? stands for one of args.
func (f *filter) add(condition string, args ...any) {
	for _, arg := range args {
		f.args = append(f.args, arg)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(f.args)), 1)
	}
	f.conditions = append(f.conditions, condition)
}

// addIf is add for a value that may be left empty.
func (f *filter) addIf(condition, arg string) {
	if arg != "" {
		f.add(condition, arg)
	}
}

// among requires an expression to have one of the values.
func (f *filter) among(expression string, values []string) {
	if len(values) == 0 {
		f.add("1 = 0")
		return
	}
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	f.add(expression+" IN (?"+strings.Repeat(", ?", len(values)-1)+")", args...)
}

var (
	likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)
	// Turkish pairs İ with i and I with ı, so all four have to be one letter.
	turkishI = strings.NewReplacer("i\u0307", "i", "ı", "i")
)

// fold spells text for a search that ignores letter case in any script.
func fold(text string) string { return turkishI.Replace(safetext.Fold(text)) }

// contains requires every word to occur in an expression whose text is folded.
func (f *filter) contains(expression, words string) {
	fields := strings.Fields(fold(words))
	for _, word := range fields[:min(len(fields), limits.SearchWords)] {
		f.add(expression+` LIKE ? ESCAPE '\'`, "%"+likeEscapes.Replace(word)+"%")
	}
}

func (f *filter) where() string {
	if len(f.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(f.conditions, " AND ")
}

// listing is a query that is paged by time and id, so that a page costs the
// same however many rows there are.
type listing[T any] struct {
	query, timeColumn, idColumn string
	fields                      func(*T) []any
	key                         func(T) (time.Time, string)
}

func (l listing[T]) page(ctx context.Context, q Queries, f filter, p Page) (items []T, next string, err error) {
	if p.Cursor != "" {
		micros, id, _ := strings.Cut(p.Cursor, "-")
		at, err := strconv.ParseInt(micros, 10, 64)
		if err != nil {
			return nil, "", fault.New(fault.Invalid, "The cursor is not one that this list gave out. Start again without it.")
		}
		f.add("("+l.timeColumn+", "+l.idColumn+") < (?, ?)", at, id)
	}
	limit := p.Size()
	query := fmt.Sprintf("%s%s ORDER BY %s DESC, %s DESC LIMIT %d", l.query, f.where(), l.timeColumn, l.idColumn, limit+1)
	if items, err = all(ctx, q, l.fields, query, f.args...); err != nil || len(items) <= limit {
		return items, "", err
	}
	return items[:limit], cursor(l.key(items[limit-1])), nil
}

func cursor(at time.Time, id string) string { return fmt.Sprintf("%d-%s", at.UnixMicro(), id) }

package catalog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Search returns the tasks that have every word of the query, best first. A word may be part of a
// name, a description or a command, an abbreviation of a name, or one typo away from a word of a name.
func (c *Catalog) Search(query string) []*Task {
	query = strings.ToLower(strings.TrimSpace(query))
	words := strings.FieldsFunc(query, separates)
	costs := map[*Task]int{}
	var found []*Task
tasks:
	for _, t := range c.Tasks {
		for _, word := range words {
			cost, ok := t.cost(word)
			if !ok {
				continue tasks
			}
			costs[t] += cost
		}
		if strings.EqualFold(t.shortName(), query) {
			costs[t] = -1
		}
		found = append(found, t)
	}
	slices.SortStableFunc(found, func(a, b *Task) int { return cmp.Compare(costs[a], costs[b]) })
	return found
}

func separates(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// cost ranks how well the task matches a word of a query, where 0 is best. It reports false if the task does not match.
func (t *Task) cost(word string) (cost int, ok bool) {
	name := strings.ToLower(strings.Join(append([]string{t.shortName()}, t.aliases...), " "))
	parts := strings.FieldsFunc(name, separates)
	cost = slices.Index([]bool{
		slices.Contains(parts, word),
		strings.Contains(name, word) || word == t.Source,
		len(word) > 3 && slices.ContainsFunc(parts, func(part string) bool { return oneTypo([]rune(part), []rune(word)) }),
		strings.Contains(strings.ToLower(t.Description), word),
		abbreviates(word, strings.ToLower(t.shortName())),
		strings.Contains(strings.ToLower(t.Script), word),
	}, true)
	return cost, cost >= 0
}

// oneTypo reports whether a and b differ by at most one added, dropped or changed letter, or by a swap of two
// neighbours.
func oneTypo(a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// abbreviates reports whether word is a subsequence of name that starts with name's first letter.
func abbreviates(word, name string) bool {
	for i, r := range word {
		at := strings.IndexRune(name, r)
		if at < 0 || i == 0 && at > 0 {
			return false
		}
		name = name[at+len(string(r)):]
	}
	return true
}

package feedback

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	maxLines, maxLineBytes = 10, 300
	// reserved is how many lines are kept for the dev servers' errors, and again for the pages', however many errors
	// the code has.
	reserved = 2
)

// varying matches what differs between two printings of one error: dates, times, durations, addresses and counters.
var varying = regexp.MustCompile(`\d+[-/]\w+[-/]\d+T?|\d+(?::\d+)+(?:[.,]\d+)?(?: ?[AP]M)?|:\d+|[\d.]+ ?[mµ]?s\b|0x[0-9a-f]+|\?t=\d+| \(x\d+\)`)

// Take returns what the agent has yet to be told, with secret values masked. It returns "" if there is nothing.
func (r *Reporter) Take(ctx context.Context, a Agent) string {
	edited := false
	r.with(a, func(state *agentState) { edited = state.known != nil })
	if !edited || ctx.Err() != nil || !r.Enabled() {
		return ""
	}
	servers, pages := r.runtimeErrors(a)
	if len(pages) > 0 && !r.MayBrowse(ctx, a.Session) {
		pages = nil
	}
	var code []string
	unsure := false
	r.with(a, func(state *agentState) {
		for _, p := range state.waiting {
			code = append(code, fmt.Sprintf("%s:%d: %s", p.path, p.line, p.message))
		}
		for p := range state.found { // A dev server that checks types repeats the language server.
			servers = slices.DeleteFunc(servers, func(line string) bool { return strings.Contains(line, p.path) && strings.Contains(line, p.message) })
		}
		unsure = state.unsure
		state.waiting, state.unsure, state.toldUnsure = nil, false, state.toldUnsure || unsure
	})
	if unsure {
		code = slices.Insert(code, 0, "The language server was not ready before your edit. It now reports errors that may be older: see editor_diagnostics.")
	}
	if len(code)+len(servers)+len(pages) == 0 {
		return ""
	}
	return compose(code, servers, pages, r.Masker(a.Session).Shortened)
}

// runtimeErrors returns the errors of the dev servers and the pages that no earlier call has met.
func (r *Reporter) runtimeErrors(a Agent) (servers, pages []string) {
	var cursors map[string]int64
	r.with(a, func(state *agentState) { cursors = state.cursors })
	servers, cursors = r.ServerErrors(a.Session, cursors)
	pages, seen := r.PageErrors(a.Session.ID)
	r.with(a, func(state *agentState) {
		if state.known == nil || len(state.known) > maxRemembered {
			state.known = map[string]bool{}
		}
		state.cursors = cursors
		state.learn(seen)
		servers, pages = state.learn(servers), state.learn(pages)
	})
	return servers, pages
}

// learn records errors as known, and returns those that are new.
func (state *agentState) learn(errors []string) (fresh []string) {
	for _, line := range errors {
		key := varying.ReplaceAllString(line, "")
		if !state.known[key] {
			state.known[key], fresh = true, append(fresh, line)
		}
	}
	return fresh
}

// compose fits the errors in maxLines, with the heading and the tags around the pages' text.
func compose(code, servers, pages []string, mask func(string) string) string {
	total, room := len(code)+len(servers)+len(pages), maxLines-1
	if len(pages) > 0 {
		room -= 2
	}
	code = code[:min(len(code), room-min(len(servers), reserved)-min(len(pages), reserved))]
	servers = servers[:min(len(servers), room-len(code)-min(len(pages), reserved))]
	pages = pages[:min(len(pages), room-len(code)-len(servers))]

	lines := []string{"Thole: new errors since your edit:"}
	left := total - len(code) - len(servers) - len(pages)
	if left > 0 {
		lines[0] = fmt.Sprintf("Thole: new errors since your edit (%d more did not fit):", left)
	}
	add := func(prefix string, errors []string) {
		for _, message := range errors {
			lines = append(lines, prefix+text.Shorten(text.Line(strings.Join(strings.Fields(mask(message)), " ")), maxLineBytes))
		}
	}
	add("- ", code)
	add("- dev server ", servers)
	if len(pages) > 0 {
		lines = append(lines, "<"+api.PageTag+">")
		add("page: ", pages)
		lines = append(lines, "</"+api.PageTag+">")
	}
	return strings.Join(lines, "\n")
}

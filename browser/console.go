package browser

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	messageLimit = 600
	// maxStack is how many calls of a stack are kept. The project's own calls may come after a framework's.
	maxStack = 12
)

// Console answers with the page's messages, uncaught exceptions and rejections.
func (b *Browser) Console(ctx context.Context, call api.Call, p api.ConsoleParams) (api.Content, error) {
	least := slices.Index([]string{"debug", "info", "warning", "error"}, cmp.Or(p.Level, "info"))
	if least < 0 {
		return api.Content{}, api.Errorf(api.CodeUsage, "level must be debug, info, warning or error")
	}
	return b.use(ctx, call, needTab, func(t *turn) error {
		t.showJournal(&t.console, p.Since, level(least), "messages")
		return nil
	})
}

// message returns a console entry's line. The text is masked here, not when it is recorded, so that secrets which
// became known in between are hidden too.
func (e *entry) message(m *trafficMask) string {
	return e.kind + " " + quoted(m.certain(e.text), messageLimit)
}

func levelOf(name string) level {
	switch name {
	case "error", "assert":
		return levelError
	case "warning":
		return levelWarning
	case "debug", "verbose":
		return levelDebug
	}
	return levelInfo
}

func (from *target) consoleEventLocked(event *cdp.Event) {
	record := func(l level, kind, message string, stack []position) *entry {
		if l < levelWarning {
			stack = nil
		}
		e := &entry{level: l, kind: kind, text: strings.Clone(text.Shorten(message, 4*messageLimit)), from: from, scripts: from.tab.scripts, stack: stack}
		return from.tab.recordLocked(&from.tab.console, e)
	}
	on(event, func(e *proto.RuntimeConsoleAPICalled) {
		if e.Type == proto.RuntimeConsoleAPICalledTypeEndGroup || e.Type == proto.RuntimeConsoleAPICalledTypeClear {
			return
		}
		stack := positionsOf(e.StackTrace)
		for _, arg := range e.Args {
			if thrown := stackOf(arg); len(thrown) > 0 {
				stack = thrown
			}
		}
		record(levelOf(string(e.Type)), "console."+string(e.Type), format(e.Args), stack)
	})
	on(event, func(e *proto.RuntimeExceptionThrown) {
		d := e.ExceptionDetails
		stack := stackOf(d.Exception)
		if len(stack) == 0 {
			stack = positionsOf(d.StackTrace)
		}
		if len(stack) == 0 && d.URL != "" {
			stack = []position{{url: d.URL, line: d.LineNumber + 1, column: d.ColumnNumber + 1}}
		}
		kind := "uncaught"
		if strings.Contains(d.Text, "in promise") {
			kind = "unhandled rejection"
		}
		record(levelError, kind, exceptionText(d), stack).uncaught = true
	})
	from.scriptEventLocked(event)
	on(event, func(e *proto.LogEntryAdded) {
		// Skip workers' messages and failed requests, which other events report. A failed WebSocket is reported
		// only here.
		if l := e.Entry; l.Source != "network" && l.Source != "worker" || strings.HasPrefix(l.Text, "WebSocket") {
			record(levelOf(string(l.Level)), "browser "+string(l.Level), l.Text, positionsOf(l.StackTrace))
		}
	})
}

var (
	directive = regexp.MustCompile(`%[sdifoOc]`)
	stackLine = regexp.MustCompile(`(?m)^\s+at (?:(?:async )?(.*?) \()?(?:async )?(\S+?):(\d+):(\d+)\)?$`)
)

// format writes the arguments of a console call as the console would.
func format(args []*proto.RuntimeRemoteObject) string {
	if len(args) == 0 {
		return ""
	}
	rest := args[1:]
	parts := []string{directive.ReplaceAllStringFunc(objectText(args[0]), func(d string) string {
		if len(rest) == 0 {
			return d
		}
		arg := rest[0]
		rest = rest[1:]
		if d == "%c" {
			return ""
		}
		return objectText(arg)
	})}
	for _, arg := range rest {
		parts = append(parts, objectText(arg))
	}
	return strings.Join(parts, " ")
}

// objectText writes a value from its preview. An error's stack is left out.
func objectText(o *proto.RuntimeRemoteObject) string {
	switch {
	case o.Subtype == proto.RuntimeRemoteObjectSubtypeError:
		message, _, _ := strings.Cut(o.Description, "\n    at ")
		return message
	case o.Preview != nil && (o.Subtype == "" || o.Subtype == proto.RuntimeRemoteObjectSubtypeArray):
		var fields []string
		for _, p := range o.Preview.Properties {
			if o.Subtype == "" && p.Type == proto.RuntimePropertyPreviewTypeString && secretProperty.MatchString(p.Name) {
				p.Value = hidden
			}
			if o.Subtype == "" {
				p.Value = p.Name + ": " + p.Value
			}
			fields = append(fields, p.Value)
		}
		if o.Preview.Overflow {
			fields = append(fields, "…")
		}
		if o.Subtype == "" {
			return "{" + strings.Join(fields, ", ") + "}"
		}
		return "[" + strings.Join(fields, ", ") + "]"
	case o.Description != "":
		return o.Description
	case o.Value.Nil():
		return cmp.Or(string(o.Subtype), string(o.Type))
	}
	return text.Head(fmt.Sprint(o.Value.Val()), 4*messageLimit)
}

func exceptionText(d *proto.RuntimeExceptionDetails) string {
	if d.Exception == nil {
		return d.Text
	}
	return objectText(d.Exception)
}

// stackOf returns the stack at which an error was created, which may be far from where it was logged or
// rethrown.
func stackOf(o *proto.RuntimeRemoteObject) (stack []position) {
	if o == nil || o.Subtype != proto.RuntimeRemoteObjectSubtypeError {
		return nil
	}
	for _, m := range stackLine.FindAllStringSubmatch(text.Head(o.Description, 16<<10), maxStack) {
		line, _ := strconv.Atoi(m[3])
		column, _ := strconv.Atoi(m[4])
		stack = append(stack, position{function: strings.Clone(m[1]), url: strings.Clone(m[2]), line: line, column: column})
	}
	return stack
}

func positionsOf(trace *proto.RuntimeStackTrace) (stack []position) {
	if trace == nil {
		return nil
	}
	for _, f := range trace.CallFrames[:min(len(trace.CallFrames), maxStack)] {
		if f.URL != "" && len(f.URL) < 2000 {
			stack = append(stack, position{function: f.FunctionName, url: f.URL, line: f.LineNumber + 1, column: f.ColumnNumber + 1})
		}
	}
	return stack
}

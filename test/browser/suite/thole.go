package suite

import (
	"regexp"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

// quotedName matches a name in an outline.
const quotedName = `"(?P<name>(?:[^"\\\n]|\\.)*)"`

// Thole returns a driver for an agent of the home's session, whose browser scope it grants.
func Thole(h *harness.Home) *Driver {
	h.Thole("consent", "grant", "browser")
	d := &Driver{
		Agent: h.Agent(), Name: "Thole", patience: 9 * time.Second,
		element: regexp.MustCompile(`(?P<role>\w*) ?(?:` + quotedName + ` )?\[(?P<ref>e\d+)\](?: editable value=` + quotedName + `)?`),
		aside:   regexp.MustCompile(`(?m)^- .*`),
		byText:  func(text string) string { return text },
		open:    func(url string) []call { return one("browser_navigate", args{"url": url}) },
		looks:   func(text string) []call { return one("browser_snapshot", args{"find": text}) },
		act:     tholeCalls,
		join:    tholeSteps,
	}
	d.PIDs = func() []int {
		daemon, _ := proc.TreeOf(harness.MustCall(h, api.DaemonStatus, api.None{}).PID, proc.NewMark()).PIDs()
		return append(daemon, d.PID())
	}
	return d
}

func tholeCalls(s step, on, to string) []call {
	switch s.verb {
	case click, doubleClick:
		return one("browser_click", args{"ref": on, "double": s.verb == doubleClick})
	case fill:
		return one("browser_type", args{"ref": on, "text": s.text})
	case press:
		return one("browser_press", args{"key": s.text})
	case drag:
		return one("browser_drag", args{"from": on, "to": to})
	case upload:
		return one("browser_upload", args{"ref": on, "paths": []string{s.text}})
	case clickAt:
		return one("browser_click", args{"ref": on, "x": s.x, "y": s.y})
	case dragAt:
		return one("browser_drag", args{"from": on, "x": s.x, "y": s.y, "to": on, "to_x": s.x + s.dx, "to_y": s.y + s.dy})
	case scroll:
		return one("browser_scroll", args{"ref": on, "dy": s.dy})
	default:
		return one("browser_wait_for", args{"text": s.text, "timeout_seconds": 15})
	}
}

func tholeSteps(calls []call) []call {
	calls = merge(calls, func(last *call, next call) bool {
		switch {
		case next.tool == "browser_snapshot" && next.args["find"] == "":
			// An action answers with the outline of a new page, and otherwise with all that is new.
		case last.tool != "browser_type" || last.args["submit"] != nil:
			return false
		case next.args["key"] == "Enter":
			last.args["submit"] = true
		case next.tool == "browser_type":
			last.args = args{"fields": append(listOf(last.args, "fields"), next.args)}
		default:
			return false
		}
		return true
	})
	// A wait that succeeds has confirmed the result, so the page's changes are not needed.
	quiet := calls[len(calls)-1].tool == "browser_wait_for"
	if len(calls) == 1 && !quiet {
		return calls
	}
	var steps []args
	for _, c := range calls {
		c.args["do"] = strings.TrimPrefix(c.tool, "browser_")
		steps = append(steps, c.args)
	}
	return one("browser_steps", args{"steps": steps, "quiet": quiet})
}

// merge drops each call that absorb has made part of the call before it.
func merge(calls []call, absorb func(last *call, next call) bool) (merged []call) {
	for _, c := range calls {
		if len(merged) == 0 || !absorb(&merged[len(merged)-1], c) {
			merged = append(merged, c)
		}
	}
	return merged
}

// listOf returns the fields of a call that fills in several, or else the call's one field.
func listOf(given args, key string) []args {
	if list, ok := given[key].([]args); ok {
		return list
	}
	return []args{given}
}

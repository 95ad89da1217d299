package suite

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"thole/internal/proc"
	"thole/test/harness"
)

// peerPatience is how long a peer waits for an element or a text. Only a task that fails takes so long.
const peerPatience = 3 * time.Second

// Peers starts @playwright/mcp, chrome-devtools-mcp, and agent-browser twice: its batches are faster
// than its single calls, but answer with more bytes. The packages are those of test/bench.
func Peers(h *harness.Home, chromium string) []*Driver {
	modules := filepath.Join(harness.Root(), "test/bench/node_modules")
	if os.Geteuid() == 0 {
		chromium = h.Write(h.Root+"/root-chromium", "#!/bin/sh\nexec "+chromium+" --no-sandbox \"$@\"\n")
	}
	timeout := fmt.Sprint(peerPatience.Milliseconds())
	h = h.With("TMPDIR="+h.Root, "AGENT_BROWSER_EXECUTABLE_PATH="+chromium, "AGENT_BROWSER_DEFAULT_TIMEOUT="+timeout,
		"AGENT_BROWSER_NO_VERSION_CHECK=1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1")
	sessions := 0
	start := func(d *Driver, program string, flags ...string) *Driver {
		mark := proc.NewMark()
		sessions++
		server := h.With(mark, fmt.Sprint("AGENT_BROWSER_SESSION=s", sessions)).Command(filepath.Join(modules, program), flags...)
		d.Agent, d.viewport, d.patience = h.AgentOn(server, "bench", args{}), true, peerPatience
		d.otherWays = []way{byHand, byKeys}
		tree := proc.TreeOf(d.PID(), mark)
		d.PIDs = func() []int { pids, _ := tree.PIDs(); return pids }
		h.T.Cleanup(func() { harness.Must(h.T, tree.End(context.Background(), time.Second)) })
		return d
	}
	native := "agent-browser/bin/agent-browser-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	harness.Must(h.T, os.Chmod(filepath.Join(modules, native), 0o755))
	return []*Driver{
		start(playwright(h.Dir), ".bin/playwright-mcp", "--headless", "--isolated", "--executable-path", chromium, "--caps=vision",
			"--codegen=none", "--snapshot-mode=none", "--timeout-settle=0", "--timeout-action="+timeout),
		start(devtools(h.Dir), ".bin/chrome-devtools-mcp", "--headless", "--isolated", "--executablePath", chromium, "--viewport", "1280x720",
			"--experimentalVision", "--no-usage-statistics", "--no-performance-crux"),
		start(agentBrowser(h.Dir, false), native, "mcp", "--tools", "all"),
		start(agentBrowser(h.Dir, true), native, "mcp", "--tools", "all"),
	}
}

func selectAll() string {
	if runtime.GOOS == "darwin" {
		return "Meta+a"
	}
	return "Control+a"
}

func playwright(dir string) *Driver {
	return &Driver{
		Name:    "@playwright/mcp",
		element: regexp.MustCompile(`- '?(?P<role>\w+)(?: ` + quotedName + `)?[^\n"]*\[ref=(?P<ref>\w+)\][^\n:]*(?:: (?P<name>.*))?`),
		aside:   regexp.MustCompile(`(?m)^[^ -].*`),
		byText:  func(text string) string { return fmt.Sprintf("text=%q", text) },
		open:    func(url string) []call { return one("browser_navigate", args{"url": url}) },
		looks: func(text string) []call {
			if text == "" {
				return one("browser_snapshot", args{})
			}
			return one("browser_find", args{"text": text})
		},
		act: func(s step, on, to string) []call {
			switch s.verb {
			case click, doubleClick:
				return one("browser_click", args{"target": on, "doubleClick": s.verb == doubleClick})
			case fill:
				if s.way == usual {
					return one("browser_type", args{"target": on, "text": s.text})
				}
				focus := call{"browser_type", args{"target": on, "text": "", "slowly": true}}
				if s.way == byKeys && s.x > 0 {
					focus, on = call{"browser_mouse_click_xy", args{"x": s.x, "y": s.y}}, "*:focus"
				}
				return []call{
					focus, {"browser_press_key", args{"key": selectAll()}}, {"browser_press_key", args{"key": "Backspace"}},
					{"browser_type", args{"target": on, "text": s.text, "slowly": s.way == byKeys}},
				}
			case press:
				return one("browser_press_key", args{"key": s.text})
			case drag:
				return one("browser_drag", args{"startTarget": on, "endTarget": to})
			case upload:
				// The input itself may be covered, and then takes no click.
				label := call{"browser_click", args{"target": fmt.Sprintf("text=%q", s.on.name)}}
				return []call{label, {"browser_file_upload", args{"paths": []string{filepath.Join(dir, s.text)}}}}
			case clickAt:
				return one("browser_mouse_click_xy", args{"x": s.x, "y": s.y})
			case dragAt:
				return one("browser_mouse_drag_xy", args{"startX": s.x, "startY": s.y, "endX": s.x + s.dx, "endY": s.y + s.dy})
			case scroll:
				return []call{{"browser_mouse_move_xy", args{"x": s.x, "y": s.y}}, {"browser_mouse_wheel", args{"deltaX": 0, "deltaY": s.dy}}}
			default:
				return one("browser_wait_for", args{"text": s.text})
			}
		},
		join: func(calls []call) []call {
			return merge(calls, func(last *call, next call) bool {
				field := func(typed args) args {
					return args{"target": typed["target"], "name": "field", "type": "textbox", "value": typed["text"]}
				}
				switch {
				case last.tool != "browser_type" || last.args["submit"] != nil || last.args["slowly"] != nil:
					return false
				case next.args["key"] == "Enter":
					last.args["submit"] = true
				case next.tool == "browser_type":
					*last = call{"browser_fill_form", args{"fields": []args{field(last.args), field(next.args)}}}
				default:
					return false
				}
				return true
			})
		},
	}
}

func devtools(dir string) *Driver {
	return &Driver{
		Name:    "chrome-devtools-mcp",
		element: regexp.MustCompile(`uid=(?P<ref>\S+) (?P<role>\w*) ?(?:(?:value=)?"(?P<name>[^"]*)")?`),
		aside:   regexp.MustCompile(`(?m)^#.*`),
		open:    func(url string) []call { return one("navigate_page", args{"url": url}) },
		looks:   func(string) []call { return one("take_snapshot", args{}) },
		act: func(s step, on, to string) []call {
			switch s.verb {
			case click, doubleClick:
				return one("click", args{"uid": on, "dblClick": s.verb == doubleClick})
			case fill:
				if s.way == usual {
					return one("fill", args{"uid": on, "value": s.text})
				}
				focus := call{"click", args{"uid": on}}
				if s.way == byKeys && s.x > 0 {
					focus = call{"click_at", args{"x": s.x, "y": s.y}}
				}
				return []call{focus, {"press_key", args{"key": selectAll()}}, {"type_text", args{"text": s.text}}}
			case press:
				return one("press_key", args{"key": s.text})
			case drag:
				return one("drag", args{"from_uid": on, "to_uid": to})
			case upload:
				return one("upload_file", args{"uid": on, "filePaths": []string{filepath.Join(dir, s.text)}})
			case clickAt:
				return one("click_at", args{"x": s.x, "y": s.y})
			case see:
				return one("wait_for", args{"text": []string{s.text}, "timeout": peerPatience.Milliseconds()})
			default:
				return nil
			}
		},
		join: func(calls []call) []call {
			calls = merge(calls, func(last *call, next call) bool {
				switch {
				case last.tool == "fill" && next.tool == "fill":
					*last = call{"fill_form", args{"elements": []args{last.args, next.args}}}
				case last.tool != "navigate_page" && last.tool != "type_text" && next.tool == "take_snapshot":
					last.args["includeSnapshot"] = true
				default:
					return false
				}
				return true
			})
			for _, c := range calls {
				c.args["pageId"] = 1
			}
			return calls
		},
	}
}

// A command is one of agent-browser's, as a tool's call and as words for a batch.
func command(tool string, given args, words ...any) call {
	line := make([]string, len(words))
	for i, word := range words {
		line[i] = fmt.Sprint(word)
	}
	given["words"] = line
	return call{"agent_browser_" + tool, given}
}

func agentBrowser(dir string, batched bool) *Driver {
	d := &Driver{
		Name:    "agent-browser",
		element: regexp.MustCompile(`- (?P<role>\w+)(?: ` + quotedName + `)? \[[^\]\n]*ref=(?P<ref>e\d+)[^\n:]*(?:: (?P<name>.*))?`),
		aside:   regexp.MustCompile(`(?m)^[{}].*`),
		byText:  func(text string) string { return fmt.Sprintf("xpath=//*[text()=%q]", text) },
		open:    func(url string) []call { return []call{command("open", args{"url": url}, "open", url)} },
		looks: func(string) []call {
			return []call{
				command("snapshot", args{}, "snapshot", "--interactive"),
				command("snapshot", args{"interactive": false, "compact": true}, "snapshot", "--compact"),
			}
		},
		act: func(s step, on, to string) []call { return agentBrowserCalls(s, selector(on), selector(to), dir) },
	}
	if batched {
		d.Name += ", batched"
	}
	d.join = func(calls []call) []call {
		var lines []any
		for _, c := range calls {
			lines = append(lines, c.args["words"])
		}
		if batched && len(calls) > 1 {
			return one("agent_browser_batch", args{"commands": lines, "bail": true, "omitCommand": true})
		}
		for _, c := range calls {
			delete(c.args, "words")
		}
		return calls
	}
	return d
}

func selector(ref string) string {
	if strings.HasPrefix(ref, "e") {
		return "@" + ref
	}
	return ref
}

func agentBrowserCalls(s step, on, to, dir string) []call {
	move := func(x, y int) call { return command("mouse_move", args{"x": x, "y": y}, "mouse", "move", x, y) }
	down, up := command("mouse_down", args{}, "mouse", "down"), command("mouse_up", args{}, "mouse", "up")
	switch s.verb {
	case click:
		return []call{command("click", args{"selector": on}, "click", on)}
	case doubleClick:
		return []call{command("dblclick", args{"selector": on}, "dblclick", on)}
	case fill:
		focus := []call{command("focus", args{"selector": on}, "focus", on)}
		write := command("keyboard_insert_text", args{"text": s.text}, "keyboard", "inserttext", s.text)
		switch {
		case s.way == usual:
			return []call{command("fill", args{"selector": on, "text": s.text}, "fill", on, s.text)}
		case s.way == byKeys && s.x > 0:
			focus = []call{move(s.x, s.y), down, up}
			fallthrough
		case s.way == byKeys:
			write = command("keyboard_type", args{"text": s.text}, "keyboard", "type", s.text)
		}
		return append(focus, command("press", args{"key": selectAll()}, "press", selectAll()), write)
	case press:
		return []call{command("press", args{"key": s.text}, "press", s.text)}
	case drag:
		if s.way == byHand {
			return []call{command("drag", args{"source": on, "target": to, "human": true}, "drag", on, to, "--human")}
		}
		return []call{command("drag", args{"source": on, "target": to}, "drag", on, to)}
	case upload:
		file := filepath.Join(dir, s.text)
		return []call{command("upload", args{"selector": on, "files": []string{file}}, "upload", on, file)}
	case clickAt:
		return []call{move(s.x, s.y), down, up}
	case dragAt:
		x, y := s.x+s.dx, s.y+s.dy
		carry := move(x, y)
		if s.way == byHand {
			carry = command("mouse_move", args{"x": x, "y": y, "steps": 12}, "mouse", "move", x, y, "--steps", 12)
		}
		return []call{move(s.x, s.y), down, carry, up}
	case scroll:
		return []call{move(s.x, s.y), command("mouse_wheel", args{"dy": s.dy}, "mouse", "wheel", s.dy)}
	default:
		return []call{command("wait_for_text", args{"text": s.text}, "wait", "--text", s.text)}
	}
}

// outlineIn returns the outline at the end of an answer to agent-browser's batch, and any other answer as it is.
func outlineIn(answer string) string {
	var batch []struct{ Result struct{ Snapshot string } }
	if json.Unmarshal([]byte(answer), &batch) != nil || len(batch) == 0 {
		return answer
	}
	return batch[len(batch)-1].Result.Snapshot
}

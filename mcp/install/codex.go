package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"thole/internal/api"
	"thole/internal/text"
)

// codexTables waits for the server before the first turn, and leaves Codex's own question to task_run.
const codexTables = `[mcp_servers.thole]
command = %s
args = ["mcp"]
env_vars = ["THOLE_HOME", "THOLE_PANE"]
required = true
tool_timeout_sec = %d
default_tools_approval_mode = "approve"
[mcp_servers.thole.tools.task_run]
approval_mode = "auto"
`

// codex edits config.toml itself: `codex mcp add` lacks most of the keys, and drops the comments of
// every other server.
func (s seat) codex() recipe {
	config := s.dir("CODEX_HOME", ".codex")
	return recipe{
		mcp:   []edit{{config + "/config.toml", s.rewriteCodex}},
		hooks: []edit{{config + "/hooks.json", s.hookGroups(hookLimit)}},
		check: s.checkCodex,
		hooksRun: func() bool {
			content, _ := readSettings(config + "/config.toml") // Then it records no trust.
			return bytes.Contains(content, []byte(config+"/hooks.json:stop:"))
		},
		byHand:     "codex mcp add thole -- " + text.ShellWord(s.Thole) + " mcp",
		afterHooks: "It will say that hooks need review: trust them, or they do not run.",
	}
}

func (s seat) rewriteCodex(content []byte, on bool) ([]byte, error) {
	others, present, err := splitCodex(content)
	if err != nil {
		return nil, err
	}
	command, _ := api.Marshal(s.Thole) // A JSON string is also one of TOML's.
	tables := fmt.Sprintf(codexTables, command, callLimit)
	// Codex may have moved the tables, or added the user's "always allow" to them.
	_, wanted, _ := splitCodex([]byte(tables))
	if on && covers(present, wanted) || !on && present == nil {
		return content, nil
	}
	newline := newlineOf(content)
	result := withoutTables(content, "mcp_servers", "thole")
	if on {
		if len(result) > 0 {
			result = append(result, newline...)
		}
		result = append(result, strings.ReplaceAll(tables, "\n", newline)...)
	}
	if kept, entry, err := splitCodex(result); err != nil || !reflect.DeepEqual(kept, others) || !on && entry != nil {
		return nil, errors.New("its servers are written inline or with dotted keys, where Thole needs a [mcp_servers.NAME] table for each")
	}
	return result, nil
}

// splitCodex parses Codex's settings into Thole's entry and all the rest.
func splitCodex(content []byte) (others, entry object, err error) {
	others = object{}
	if err := toml.Unmarshal(content, &others); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, nil, err
	}
	if servers, ok := others["mcp_servers"].(object); ok {
		entry, _ = servers["thole"].(object)
		if delete(servers, "thole"); len(servers) == 0 {
			delete(others, "mcp_servers")
		}
	}
	return others, entry, nil
}

// covers reports whether an entry has the wanted keys. What it says of task_run is the user's choice.
func covers(entry, wanted object) bool {
	for key, value := range wanted {
		if key != "tools" && fmt.Sprint(entry[key]) != fmt.Sprint(value) {
			return false
		}
	}
	tools, _ := entry["tools"].(object)
	return tools["task_run"] != nil && entry["enabled"] != false
}

// withoutTables cuts the tables at and below a key out of valid TOML. Comments that follow their last
// value stay, as those are about what comes next.
func withoutTables(content []byte, key ...string) []byte {
	var kept []byte
	var parser unstable.Parser
	from, inside := 0, false
	for parser.Reset(content); parser.NextExpression(); {
		e := parser.Expression()
		end := int(e.Raw.Offset + e.Raw.Length)
		if e.Kind == unstable.Table || e.Kind == unstable.ArrayTable {
			var path []string
			for parts := e.Key(); parts.Next(); end = int(parts.Node().Raw.Offset) {
				path = append(path, string(parts.Node().Data))
			}
			if inside = len(path) >= len(key) && slices.Equal(path[:len(key)], key); inside {
				before := content[from : bytes.LastIndexByte(content[:end], '\n')+1]
				// One newline before it is what the install put there.
				if trimmed := bytes.TrimSuffix(before, []byte(newlineOf(content))); len(trimmed) == 0 || bytes.HasSuffix(trimmed, []byte("\n")) {
					before = trimmed
				}
				kept = append(kept, before...)
			}
		}
		if inside {
			rest, _, _ := bytes.Cut(content[end:], []byte("\n"))
			from = min(end+len(rest)+1, len(content))
		}
	}
	return append(kept, content[from:]...)
}

// checkCodex asks its app server, since `codex mcp list` does not connect.
func (s seat) checkCodex(ctx context.Context) error {
	var status struct {
		Data []struct {
			Name       string
			Tools      object
			ToolsError string
		}
	}
	err := s.ask(ctx, []string{s.Program, "app-server"}, &status,
		`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"thole","version":"`+api.Version+`"}}}`,
		`{"method":"initialized"}`, `{"id":2,"method":"mcpServerStatus/list","params":{}}`)
	for _, server := range status.Data {
		if server.Name == "thole" && len(server.Tools) > 0 {
			return nil
		} else if server.Name == "thole" {
			return fmt.Errorf("it gets no tools: %s", text.Line(server.ToolsError))
		}
	}
	return errors.Join(err, errors.New("it does not list the server"))
}

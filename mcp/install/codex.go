package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/agent/codex"
)

// codex edits config.toml itself: `codex mcp add` lacks most of the keys, and drops the comments of
// every other server.
func (s installer) codex() recipe {
	config := codex.ConfigDir(s.Env)
	return recipe{
		mcp:   []edit{{config + "/config.toml", s.rewriteCodex}},
		hooks: []edit{{config + "/hooks.json", s.hookGroups(hookLimit)}},
		check: s.checkCodex,
		hooksRun: func() bool {
			content, _ := readSettings(config + "/config.toml") // A file that cannot be read records no trust.
			return bytes.Contains(content, []byte(config+"/hooks.json:stop:"))
		},
		byHand:     "codex mcp add thole -- " + text.ShellWord(s.Thole) + " mcp",
		afterHooks: "It will say that hooks need review: trust them, or they do not run.",
	}
}

func (s installer) rewriteCodex(content []byte, on bool) ([]byte, error) {
	others, present, err := splitCodex(content)
	if err != nil || !on && present == nil {
		return content, err
	}
	result := content
	switch newline := newlineOf(content); {
	case !on:
		result = withoutTables(content, "mcp_servers", "thole")
	case present == nil:
		if len(content) > 0 {
			result = slices.Concat(content, []byte(newline))
		}
		result = slices.Concat(result, []byte("[mcp_servers.thole]"+newline))
	}
	if on {
		result = withKeys(result, s.codexKeys(present), "mcp_servers", "thole")
		// Codex itself still asks before task_run, unless the user has chosen otherwise.
		if tools, _ := present["tools"].(object); tools["task_run"] == nil {
			result = withTable(result, "[mcp_servers.thole.tools.task_run]", `approval_mode = "auto"`)
		}
	}
	// The edits work on lines of text, so check that they have changed Thole's entry and nothing else.
	kept, entry, err := splitCodex(result)
	if err != nil || !reflect.DeepEqual(kept, others) || on && len(s.codexKeys(entry)) > 0 || !on && entry != nil {
		return nil, errors.New("its servers are written inline or with dotted keys, where Thole needs a [mcp_servers.NAME] table for each")
	}
	return result, nil
}

// codexKeys returns the keys that an entry lacks or has wrong. It keeps the variables that the user has added,
// and the user's arguments after "mcp".
func (s installer) codexKeys(entry object) []tomlKey {
	had, _ := entry["args"].([]any)
	args := []any{"mcp"}
	if i := slices.Index(had, "mcp"); i >= 0 {
		args = had[i:]
	}
	// Codex passes on only the variables that are named. A daemon that the server starts needs those of the
	// desktop and the ssh agent, until one of the user's own clients connects.
	variables, _ := entry["env_vars"].([]any)
	for _, name := range []any{"THOLE_HOME", "THOLE_PANE", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK",
		"XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"} {
		if !slices.Contains(variables, name) {
			variables = append(slices.Clip(variables), name)
		}
	}
	keys := []tomlKey{
		{"command", s.Thole}, {"args", args}, {"env_vars", variables},
		{"tool_timeout_sec", callLimit}, {"default_tools_approval_mode", "approve"},
	}
	// Codex refuses to start if a required server is missing, and Thole's would be missing once Thole is deleted.
	if entry["required"] == true {
		keys = append(keys, tomlKey{"required", false})
	}
	if entry["enabled"] == false {
		keys = append(keys, tomlKey{"enabled", true})
	}
	return slices.DeleteFunc(keys, func(k tomlKey) bool { return fmt.Sprint(entry[k.name]) == fmt.Sprint(k.value) })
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
		delete(servers, "thole")
		if len(servers) == 0 {
			delete(others, "mcp_servers")
		}
	}
	return others, entry, nil
}

// checkCodex asks its app server, since `codex mcp list` does not connect.
func (s installer) checkCodex(ctx context.Context) error {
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
	if err != nil {
		return err
	}
	if status.Data == nil {
		return errors.New("its answer has no list of servers")
	}
	for _, server := range status.Data {
		if server.Name == "thole" && len(server.Tools) > 0 {
			return nil
		} else if server.Name == "thole" {
			return notConnected("it gets no tools: %s", text.Line(server.ToolsError))
		}
	}
	return notConnected("it does not list the server")
}

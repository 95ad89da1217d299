package agent

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/config"
)

// configured returns the agent with this name, with the user's settings applied. If an entry in the settings has the
// command of a known agent, its name is an alias for that agent.
func configured(settings map[string]config.Agent, name string) (Agent, error) {
	entry, described := settings[name]
	a, err := Named(name)
	if err != nil && !described {
		names := slices.Collect(maps.Keys(settings))
		for _, known := range All() {
			names = append(names, known.ID)
		}
		slices.Sort(names)
		return a, api.Errorf(api.CodeUsage, "there is no agent %q; use one of: %s, or describe it under [agents.NAME] in config.toml",
			name, strings.Join(slices.Compact(names), ", "))
	}
	if err != nil {
		var known bool
		a, known = OfCommand([]string{entry.Command})
		if !known {
			a = Agent{ID: name, Name: name, Program: name, Prompt: entry.PromptFlag}
		}
	}
	a.Program, a.Defaults, a.ResumeFlags = cmp.Or(entry.Command, a.Program), entry.Flags, entry.ResumeFlags
	return a, nil
}

// WithConfigured adds the agents that the settings describe to a list of those that Thole knows. env is where their
// programs are looked for.
func (r *Roster) WithConfigured(agents []api.Agent, env []string) []api.Agent {
	settings := r.Settings().Agents
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		a, _ := configured(settings, name) // The settings have the name.
		_, err := a.Find(env)
		found := err == nil
		i := slices.IndexFunc(agents, func(known api.Agent) bool { return known.ID == a.ID })
		if i >= 0 && a.ID == name {
			agents[i].Found = agents[i].Found || found
			continue
		}
		listed := api.Agent{ID: name, Name: name, Found: found, Custom: true, NoPrompt: a.Prompt == ""}
		if i >= 0 {
			listed.MCP, listed.Hooks = agents[i].MCP, agents[i].Hooks
		}
		agents = append(agents, listed)
	}
	return agents
}

package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
)

const noAgentFound = "No coding agent was found on your login shell's PATH."

var partNames = map[api.Part]string{api.PartMCP: "MCP server", api.PartHooks: "hooks"}

func hasPart(a api.Agent, part api.Part) bool {
	return part == api.PartMCP && a.MCP || part == api.PartHooks && a.Hooks
}

// An agentChoice says which agents a picker lists.
type agentChoice struct {
	title    string
	machines []string
	// optional adds "No agent".
	optional bool
	// part is set when the action installs or removes that part. The list then shows which agents have the part.
	part api.Part
	// remove also lists an agent that has the part although its program is gone.
	remove bool
}

// agent has the user pick among the agents found on some machines, and then among the machines that have that agent.
func (d *dialog) agent(c agentChoice) (_ api.Agent, host string) {
	d.progress("Looking for agents")
	var agents []api.Agent
	foundOn, installedOn := map[string][]string{"": c.machines}, map[string][]string{}
	for _, answer := range gather(d, c.machines, api.AgentList, api.None{}) {
		for _, a := range answer.result {
			if !a.Found && (!c.remove || !hasPart(a, c.part)) || a.Custom && c.part != "" {
				continue
			}
			if foundOn[a.ID] == nil {
				agents = append(agents, a)
			}
			foundOn[a.ID] = append(foundOn[a.ID], answer.host)
			if hasPart(a, cmp.Or(c.part, api.PartMCP)) {
				installedOn[a.ID] = append(installedOn[a.ID], cmp.Or(answer.host, "this machine"))
			}
		}
	}
	options := optionsFor(agents, func(a api.Agent) api.Row {
		row := api.Row{Label: a.Name, Icon: api.IconAgent}
		if c.part == "" && installedOn[a.ID] == nil {
			row.Description = "without Thole's tools"
		} else if c.part != "" && installedOn[a.ID] != nil {
			row.Description = "installed" + when(len(c.machines) > 1, " on "+strings.Join(installedOn[a.ID], ", "))
		}
		return row
	})
	if c.optional {
		options = append(options, option[api.Agent]{Row: api.Row{Label: "No agent", Icon: api.IconCancelled}})
	}
	// Installing changes an agent's settings, so ask which agent even if there is only one.
	chosen := pick(d, picker{topic: "agent", title: c.title, empty: noAgentFound, takeSole: c.part == ""}, options)
	if len(c.machines) == 1 {
		return chosen, c.machines[0]
	}
	// Ask even if only one machine has the agent, so that the user knows where the action runs.
	return chosen, pick(d, picker{topic: "host", title: "Host"}, optionsFor(foundOn[chosen.ID], func(name string) api.Row {
		return api.Row{Label: cmp.Or(name, "This machine"), Icon: api.IconHost}
	}))
}

// launch asks for the first prompt of an agent, if one was chosen.
func (d *dialog) launch(a api.Agent) api.Launch {
	if a.ID == "" || a.NoPrompt {
		return api.Launch{Agent: a.ID}
	}
	question := api.Question{Title: fmt.Sprintf("First prompt for %s, or none", a.Name), Example: "What should it do?"}
	prompt := d.input(question, func(prompt string) error { return api.Launch{Agent: a.ID, Prompt: prompt}.Validate() })
	return api.Launch{Agent: a.ID, Prompt: prompt}
}

func startAgent(d *dialog) {
	s := d.session("Session to start an agent in")
	launch := api.Launch{Agent: d.arg(0), Prompt: strings.Join(d.argsFrom(1), " ")}
	// As on the command line, the agent's flags follow a "--". A "--" that is not followed by a flag is part of the
	// prompt.
	if words := d.argsFrom(1); slices.Contains(words, "--") {
		dash := slices.Index(words, "--")
		if dash+1 < len(words) && strings.HasPrefix(words[dash+1], "-") {
			launch.Prompt, launch.Flags = strings.Join(words[:dash], " "), words[dash+1:]
		}
	}
	if launch.Agent == "" {
		chosen, _ := d.agent(agentChoice{title: "Agent to start", machines: []string{s.Host}})
		launch = d.launch(chosen)
	}
	d.progress("Starting %s", launch.Agent)
	d.showPane(s, invoke(d, s.Host, api.AgentStart, api.AgentStartParams{Target: target(s), Launch: launch}).ID, false)
}

func install(part api.Part, remove bool) func(*dialog) {
	title := fmt.Sprintf("Agent that gets Thole's %s", partNames[part])
	if remove {
		title = fmt.Sprintf("Agent to remove Thole's %s from", partNames[part])
	}
	return func(d *dialog) {
		chosen, host := d.agent(agentChoice{title: title, machines: d.w.snapshot().machines(), part: part, remove: remove})
		d.progress("Setting up %s", api.OnHost(host, chosen.Name))
		d.say("%s", invoke(d, host, api.AgentInstall, api.AgentInstallParams{Agent: chosen.ID, Part: part, Remove: remove}).Message)
	}
}

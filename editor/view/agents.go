package view

import (
	"cmp"
	"fmt"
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
	// part is set when the agent gets or loses that part. The list then says who has it.
	part api.Part
	// remove also lists an agent that has the part although its program is gone.
	remove bool
}

// agent has the user pick among the agents found on some machines, and then among the machines that have that agent.
func (d *dialog) agent(c agentChoice) (_ api.Agent, host string, _ error) {
	d.progress("Looking for agents")
	answers, err := gather(d, c.machines, api.AgentList, api.None{})
	if err != nil {
		return api.Agent{}, "", err
	}
	var agents []api.Agent
	foundOn, installedOn := map[string][]string{"": c.machines}, map[string][]string{}
	for _, answer := range answers {
		for _, a := range answer.result {
			if !a.Found && (!c.remove || !hasPart(a, c.part)) {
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
	var options []option[api.Agent]
	for _, a := range agents {
		row := api.Row{Label: a.Name, Icon: api.IconAgent}
		if c.part == "" && installedOn[a.ID] == nil {
			row.Description = "without Thole's tools"
		} else if c.part != "" && installedOn[a.ID] != nil {
			row.Description = "installed" + when(len(c.machines) > 1, " on "+strings.Join(installedOn[a.ID], ", "))
		}
		options = append(options, option[api.Agent]{row, a})
	}
	if c.optional {
		options = append(options, option[api.Agent]{Row: api.Row{Label: "No agent", Icon: api.IconCancelled}})
	}
	// Installing changes an agent's settings, so the user always says whose.
	chosen, err := pick(d, picker{topic: "agent", title: c.title, empty: noAgentFound, takeSole: c.part == ""}, options)
	if err != nil || len(c.machines) == 1 {
		return chosen, c.machines[0], err
	}
	host, err = d.host(foundOn[chosen.ID])
	return chosen, host, err
}

// launch asks for the first prompt of an agent, if one was chosen.
func (d *dialog) launch(a api.Agent) (api.Launch, error) {
	if a.ID == "" {
		return api.Launch{}, nil
	}
	question := api.Question{Title: fmt.Sprintf("First prompt for %s, or none", a.Name), Example: "What should it do?"}
	prompt, err := d.input(question, func(prompt string) error { return api.Launch{Agent: a.ID, Prompt: prompt}.Validate() })
	return api.Launch{Agent: a.ID, Prompt: prompt}, err
}

func startAgent(d *dialog) error {
	s, err := d.session("Session to start an agent in")
	if err != nil {
		return err
	}
	launch := api.Launch{Agent: d.arg(0), Prompt: strings.Join(d.argsFrom(1), " ")}
	if launch.Agent == "" {
		chosen, _, err := d.agent(agentChoice{title: "Agent to start", machines: []string{s.Host}})
		if err != nil {
			return err
		}
		launch, err = d.launch(chosen)
		if err != nil {
			return err
		}
	}
	d.progress("Starting %s", launch.Agent)
	pane, err := call(d.ctx, d.w, s.Host, api.AgentStart, api.AgentStartParams{Target: target(s), Launch: launch})
	if err != nil {
		return err
	}
	return d.showPane(s, pane.ID, false)
}

func install(part api.Part, remove bool) func(*dialog) error {
	title := fmt.Sprintf("Agent that gets Thole's %s", partNames[part])
	if remove {
		title = fmt.Sprintf("Agent to remove Thole's %s from", partNames[part])
	}
	return func(d *dialog) error {
		chosen, host, err := d.agent(agentChoice{title: title, machines: d.w.snapshot().machines(), part: part, remove: remove})
		if err != nil {
			return err
		}
		d.progress("Setting up %s", api.OnHost(host, chosen.Name))
		result, err := call(d.ctx, d.w, host, api.AgentInstall, api.AgentInstallParams{Agent: chosen.ID, Part: part, Remove: remove})
		if err == nil {
			d.say("%s", result.Message)
		}
		return err
	}
}

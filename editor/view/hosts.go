package view

import (
	"cmp"
	"fmt"
	"regexp"

	"thole/internal/api"
)

// firstLabel finds "box" in me@box.example.com, to suggest as a host's name.
var firstLabel = regexp.MustCompile(`([A-Za-z][\w-]*)[^@/]*$`)

func hostNames(s state) []string {
	var names []string
	for _, host := range s.overview.Hosts {
		names = append(names, host.Name)
	}
	return names
}

func addHost(d *dialog) {
	params := api.AddHostParams{Name: d.arg(0), Target: d.arg(1)}
	if params.Target == "" {
		params.Target = d.input(api.Question{Title: "Destination, as you give it to ssh", Example: "user@example.com"}, func(target string) error {
			return api.AddHostParams{Name: "host", Target: target}.Validate()
		})
	}
	if params.Name == "" {
		question := api.Question{Title: "A short name for it"}
		if match := firstLabel.FindStringSubmatch(params.Target); match != nil {
			question.Value = match[1]
		}
		params.Name = d.input(question, func(name string) error { return api.AddHostParams{Name: name, Target: params.Target}.Validate() })
	}
	d.progress("Connecting to %s", params.Target)
	invoke(d, "", api.HostAdd, params)
	d.say("%s is online.", params.Name)
}

// removeHost asks for confirmation, unless the user has typed the host's name.
func removeHost(d *dialog) {
	name := cmp.Or(d.arg(0), when(!d.hasProject(), d.Subject.Host))
	if name == "" {
		options := optionsFor(d.w.snapshot().overview.Hosts, func(host api.Host) api.Row { return api.Row{Label: host.Name, Description: host.Target} })
		name = pick(d, picker{topic: "host", title: "Host to remove", empty: "No host has been added."}, options).Name
	}
	if d.arg(0) == "" {
		d.confirm(api.Question{Title: fmt.Sprintf("Remove the host %s?", name), Detail: "Its sessions and agents go on there, out of sight."}, "Remove")
	}
	invoke(d, "", api.HostRemove, api.HostName{Name: name})
	d.acknowledge("Removed %s. What runs there goes on.", name)
}

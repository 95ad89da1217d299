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

// host has the user pick a machine. It asks even if there is one, so that the user knows where the action runs.
func (d *dialog) host(machines []string) (string, error) {
	var options []option[string]
	for _, name := range machines {
		options = append(options, option[string]{api.Row{Label: cmp.Or(name, "This machine"), Icon: api.IconHost}, name})
	}
	return pick(d, picker{topic: "host", title: "Host"}, options)
}

func addHost(d *dialog) (err error) {
	params := api.AddHostParams{Name: d.arg(0), Target: d.arg(1)}
	if params.Target == "" {
		params.Target, err = d.input(api.Question{Title: "Destination, as you give it to ssh", Example: "user@example.com"}, func(target string) error {
			return api.AddHostParams{Name: "host", Target: target}.Validate()
		})
	}
	if err == nil && params.Name == "" {
		question := api.Question{Title: "A short name for it"}
		if match := firstLabel.FindStringSubmatch(params.Target); match != nil {
			question.Value = match[1]
		}
		params.Name, err = d.input(question, func(name string) error { return api.AddHostParams{Name: name, Target: params.Target}.Validate() })
	}
	if err != nil {
		return err
	}
	d.progress("Connecting to %s", params.Target)
	if _, err := call(d.ctx, d.w, "", api.HostAdd, params); err != nil {
		return err
	}
	d.say("%s is online.", params.Name)
	return nil
}

// removeHost asks first, unless the user has typed the host's name.
func removeHost(d *dialog) (err error) {
	name := d.arg(0)
	if name == "" {
		name, err = d.confirmHostRemoval()
	}
	if err != nil {
		return err
	}
	if _, err := call(d.ctx, d.w, "", api.HostRemove, api.HostName{Name: name}); err != nil {
		return err
	}
	d.notify(api.Notice{Text: fmt.Sprintf("Removed %s. What runs there goes on.", name), Brief: true})
	return nil
}

func (d *dialog) confirmHostRemoval() (name string, err error) {
	name = d.Subject.Host
	if name == "" || d.hasProject() {
		var options []option[string]
		for _, host := range d.w.snapshot().overview.Hosts {
			options = append(options, option[string]{api.Row{Label: host.Name, Description: host.Target}, host.Name})
		}
		name, err = pick(d, picker{topic: "host", title: "Host to remove", empty: "No host has been added."}, options)
	}
	if err != nil {
		return "", err
	}
	_, err = d.confirm(api.Question{Title: fmt.Sprintf("Remove the host %s?", name), Detail: "Its sessions and agents go on there, out of sight."}, "Remove")
	return name, err
}

package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

func ports(server api.Server) string {
	var list []string
	for _, port := range server.Ports {
		list = append(list, fmt.Sprint(":", port))
	}
	return strings.Join(list, " ")
}

func isLive(server api.Server) bool {
	return server.State == api.ServerRunning || server.State == api.ServerStarting
}

// serverStatus gives a server's ports while it listens, and else its state.
func serverStatus(server api.Server) string {
	if server.State == api.ServerExited && server.ExitCode != nil {
		return fmt.Sprint("exited with ", *server.ExitCode)
	}
	return cmp.Or(ports(server), string(server.State))
}

func serverRow(s api.Session, server api.Server) api.Row {
	row := api.Row{
		ID: rowID("server", s.Host, fmt.Sprint(s.ID, " ", server.Name)), Label: server.Name, Tooltip: lines(server.Command, server.Address, server.Message),
		Icon: api.IconServer, Tone: api.ToneDim, Subject: subjectOf(s), Open: api.ActServerLog, Actions: []api.ActionID{api.ActStartServer},
	}
	row.Subject.Server = server.Name
	switch server.State {
	case api.ServerStarting:
		row.Icon, row.Tone = api.IconBusy, api.ToneBusy
	case api.ServerRunning:
		row.Tone = api.ToneOK
	case api.ServerExited:
		row.Icon, row.Tone = api.IconFailed, api.ToneFailed
	}
	row.Status = spans(serverStatus(server), row.Tone)
	if isLive(server) {
		row.End, row.Actions = api.ActStopServer, []api.ActionID{api.ActRestartServer, api.ActServerPane}
	}
	if server.Address != "" {
		row.Actions = append(row.Actions, api.ActOpenBrowser)
	}
	return row
}

// server returns the server that the user named, ran the action on, or picks.
func (d *dialog) server(title string) (api.Session, string) {
	s := d.session("Session of the server")
	if name := cmp.Or(d.arg(0), d.Subject.Server); name != "" {
		return s, name
	}
	list := invoke(d, s.Host, api.ServerList, target(s))
	options := optionsFor(list.Servers, func(server api.Server) api.Row {
		row := serverRow(s, server)
		row.Tooltip = server.Command
		return row
	})
	return s, pick(d, picker{topic: "server", title: title, empty: lines(append(list.Problems, list.Message)...), takeSole: true}, options).Name
}

// startServer shows the log of a server that fails to start, with the cause in one line and a way to try again.
func startServer(method api.Method[api.ServerParams, api.Server], title string) func(*dialog) {
	return func(d *dialog) {
		s, name := d.server(title)
		d.progress("Starting %s", name)
		server, err := call(d.ctx, d.w, s.Host, method, api.ServerParams{Target: target(s), Name: name})
		switch {
		case err != nil:
			d.reportFailedStart(s, name, err)
		case server.Address != "":
			d.acknowledge("%s is at %s", name, server.Address)
		default:
			d.acknowledge("%s is running.", name)
		}
	}
}

// reportFailedStart stops the action with err, unless the server ran and exited.
func (d *dialog) reportFailedStart(s api.Session, name string, err error) {
	list, _ := call(d.ctx, d.w, s.Host, api.ServerList, target(s)) // Without the list, err is reported as it is.
	cause, _, quotesLog := strings.Cut(err.Error(), "\n")
	if !quotesLog || !slices.ContainsFunc(list.Servers, func(each api.Server) bool { return each.Name == name && each.State == api.ServerExited }) {
		stop(err)
	}
	d.showLog(s, name)
	subject := serverRow(s, api.Server{Name: name}).Subject
	d.notify(api.Notice{Text: cause, Warning: true, Offers: []api.Offer{{Label: "Try again", Action: api.ActStartServer, Subject: subject}}})
}

func stopServer(d *dialog) {
	s, name := d.server("Server to stop")
	d.progress("Stopping %s", name)
	invoke(d, s.Host, api.ServerStop, api.ServerParams{Target: target(s), Name: name})
	d.acknowledge("Stopped %s.", name)
}

func showServerLog(d *dialog) { d.showLog(d.server("Server whose log to show")) }

func (d *dialog) showLog(s api.Session, name string) {
	row := serverRow(s, api.Server{Name: name})
	d.do(api.Step{ShowPage: &api.PageToShow{ID: row.ID, Title: text.Line(name + " in " + nameOf(s)), Subject: row.Subject}})
}

func openServerPane(d *dialog) {
	s, name := d.server("Server whose terminal to open")
	list := invoke(d, s.Host, api.ServerList, target(s))
	server := find(list.Servers, name+" is not running", func(server api.Server) bool { return server.Name == name && isLive(server) })
	d.showPane(s, server.Pane, false)
}

func followServer(ctx context.Context, w *window, subject api.Subject, send func(api.PageChunk) error) error {
	s, _ := w.snapshot().session(subject.Host, subject.Session)
	params := api.ServerLogParams{Target: api.Target{Session: s.Dir, SessionID: subject.Session}, Name: subject.Server, Lines: 1}
	printed := false
	show := func(log api.ServerLog) error {
		printed = printed || log.Text != ""
		return send(api.PageChunk{Append: log.Text, Tail: cmp.Or(log.Unfinished, when(!printed, subject.Server+" has printed nothing yet.\n"))})
	}
	// Following a server that has never run streams nothing until it starts, so an empty log is shown first.
	last, err := call(ctx, w, subject.Host, api.ServerLogs, params)
	if err == nil && last.Text == "" {
		err = show(last)
	}
	if err != nil {
		return err
	}
	params.Lines, params.Follow = pageLines, true
	_, err = follow(ctx, w, subject.Host, api.ServerLogs, params, show)
	return err
}

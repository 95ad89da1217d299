package view

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
)

// A place is a session, or a folder in which a session is opened when the user picks it. If neither is set,
// picking the place asks the user for a folder.
type place struct {
	host    string
	session api.Session
	dir     string
}

// open returns the place's session.
func (d *dialog) open(p place) api.Session {
	if p.session.ID != 0 {
		return p.session
	}
	if p.dir == "" {
		p.dir = d.input(api.Question{Title: "Folder" + when(p.host != "", " on "+p.host), Example: "~/src/shop"}, checkFolder)
	}
	if p.host == "" && isInHome(p.dir) { // A host fills in its own home folder.
		p.dir = os.Getenv("HOME") + p.dir[1:]
	}
	return invoke(d, p.host, api.SessionOpen, api.Target{Session: p.dir})
}

func isInHome(dir string) bool { return dir == "~" || strings.HasPrefix(dir, "~/") }

func checkFolder(dir string) error {
	if !filepath.IsAbs(dir) && !isInHome(dir) {
		return errors.New("give a path that starts with / or ~/")
	}
	return nil
}

// sessionOf returns the session that a subject names. If the subject names only a path, it opens that path's session.
func (d *dialog) sessionOf(subject api.Subject) api.Session {
	if subject.Session == 0 {
		return d.open(place{host: subject.Host, dir: cmp.Or(subject.Path, subject.Project)})
	}
	if known, ok := d.w.snapshot().session(subject.Host, subject.Session); ok {
		return known.Session
	}
	// A session that was just made may not be in the overview yet.
	all := invoke(d, subject.Host, api.SessionList, api.None{})
	return find(all, "that session is closed", func(s api.Session) bool { return s.Host == subject.Host && s.ID == subject.Session })
}

// find returns the first value that matches. If there is none, it stops the action with the message.
func find[V any](values []V, message string, matches func(V) bool) V {
	i := slices.IndexFunc(values, matches)
	if i < 0 {
		stop(errors.New(message))
	}
	return values[i]
}

// hasSession reports whether the action was run on a session, or on something in one.
func (d *dialog) hasSession() bool { return d.Subject.Session != 0 || d.Subject.Path != "" }

// session returns the session that the action was run on, or else has the user pick one.
func (d *dialog) session(title string) api.Session {
	if d.hasSession() {
		return d.sessionOf(d.Subject)
	}
	return d.open(pick(d, picker{topic: "session", title: title, empty: "There is no session. Open a folder first.", takeSole: true}, d.sessionOptions()))
}

// namedSession is [dialog.session] for an action whose argument is a session's name or folder.
func (d *dialog) namedSession(title string) api.Session {
	if d.arg(0) == "" {
		return d.session(title)
	}
	host, ref := api.SplitHost(d.arg(0))
	return d.open(place{host: host, dir: ref})
}

// currentSession is [dialog.session] for an action that takes the current session without asking.
func (d *dialog) currentSession(title string) api.Session {
	current, ok := d.current()
	if ok && d.Subject == (api.Subject{}) {
		return current.Session
	}
	return d.session(title)
}

// current returns the session that the user selected last, or else the session of one of the window's folders.
func (d *dialog) current() (api.SessionOverview, bool) {
	return d.w.current(d.ctx, d.w.snapshot(), d.Current, d.Folders)
}

// sessionOptions lists the current session, the window's folders that have no session, and then the other sessions.
// An action on a host's row or a project's row lists only the sessions there.
func (d *dialog) sessionOptions() []option[place] {
	current, _ := d.current()
	var first, rest []option[place]
	for _, s := range d.w.snapshot().sessions() {
		elsewhere := s.Host != d.Subject.Host || d.Subject.Project != "" && s.Project.Dir != d.Subject.Project
		if elsewhere && d.Subject != (api.Subject{}) {
			continue
		}
		row := sessionRow(s, nil, false)
		row.Description, row.Tooltip = join(api.OnHost(s.Host, s.Project.Name), row.Description), ""
		if s.Host == current.Host && s.ID == current.ID {
			first = append(first, option[place]{row, place{session: s.Session}})
		} else {
			rest = append(rest, option[place]{row, place{session: s.Session}})
		}
	}
	return slices.Concat(first, when(d.Subject == api.Subject{}, d.folderOptions()), rest)
}

// folderOptions lists the window's folders that have no session.
func (d *dialog) folderOptions() []option[place] {
	var options []option[place]
	for _, folder := range d.Folders {
		if _, open := d.w.locate(d.ctx, d.w.snapshot(), api.Subject{Path: folder}); !open {
			row := api.Row{Label: filepath.Base(folder), Description: "this window's folder", Icon: api.IconFolder}
			options = append(options, option[place]{row, place{dir: folder}})
		}
	}
	return options
}

func otherFolderOption(host string) option[place] {
	return option[place]{api.Row{Label: "Another folder" + when(host != "", " on "+host) + "…", Icon: api.IconFolder}, place{host: host}}
}

// hasProject reports whether the action was run on a project, or on something in one.
func (d *dialog) hasProject() bool { return d.Subject.Project != "" || d.hasSession() }

// project returns a session of the project that the action was run on. If the action was run on no project, the user
// picks a project on one of the machines.
func (d *dialog) project(title string, machines []string) api.Session {
	if d.hasSession() {
		return d.sessionOf(d.Subject)
	}
	current, _ := d.current()
	var options []option[place]
	for _, p := range d.w.snapshot().overview.Projects {
		if len(p.Sessions) == 0 || !slices.Contains(machines, p.Host) {
			continue
		}
		// A bare repository has no main checkout, so any of its sessions stands for it.
		main := p.Sessions[max(0, slices.IndexFunc(p.Sessions, func(s api.SessionOverview) bool { return s.Kind == api.KindMain }))]
		if p.Host == d.Subject.Host && p.Dir == d.Subject.Project {
			return main.Session
		}
		o := option[place]{api.Row{Label: p.Name, Description: api.OnHost(p.Host, p.Dir), Icon: api.IconProject}, place{session: main.Session}}
		if p.Host == current.Host && p.Project == current.Project {
			options = slices.Insert(options, 0, o)
		} else {
			options = append(options, o)
		}
	}
	if machines[0] == "" {
		options = append(options, d.folderOptions()...)
	} else {
		options = append(options, otherFolderOption(machines[0]))
	}
	return d.open(pick(d, picker{topic: "project", title: title, empty: "There is no project. Open a folder first.", takeSole: true}, options))
}

// machines returns the host whose row the action was run on, or else every machine in reach.
func (d *dialog) machines() []string {
	if d.Subject.Host != "" {
		return []string{d.Subject.Host}
	}
	return d.w.snapshot().machines()
}

// gather calls a method that returns a list on several machines. If another host fails, it warns and goes on. If this
// machine or the only machine fails, it stops the action.
func gather[P, V any](d *dialog, machines []string, method api.Method[P, []V], params P) []hostAnswer[[]V] {
	answers := callEach(d.ctx, d.w, machines, method, params)
	for _, answer := range answers {
		if answer.err != nil && (answer.host == "" || len(machines) == 1) {
			stop(answer.err)
		} else if answer.err != nil {
			d.warn(answer.err.Error())
		}
	}
	return answers
}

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

// A place is a session, or a folder that gets one when the user picks it. With neither, the user is asked for a folder.
type place struct {
	host    string
	session api.Session
	dir     string
}

// open returns the place's session.
func (d *dialog) open(p place) (api.Session, error) {
	if p.session.ID != 0 {
		return p.session, nil
	}
	var err error
	if p.dir == "" {
		p.dir, err = d.input(api.Question{Title: "Folder" + when(p.host != "", " on "+p.host), Example: "~/src/shop"}, checkFolder)
	}
	if err != nil {
		return api.Session{}, err
	}
	if p.host == "" && isInHome(p.dir) { // A host fills in its own home folder.
		p.dir = os.Getenv("HOME") + p.dir[1:]
	}
	return call(d.ctx, d.w, p.host, api.SessionOpen, api.Target{Session: p.dir})
}

func isInHome(dir string) bool { return dir == "~" || strings.HasPrefix(dir, "~/") }

func checkFolder(dir string) error {
	if !filepath.IsAbs(dir) && !isInHome(dir) {
		return errors.New("give a path that starts with / or ~/")
	}
	return nil
}

// sessionOf returns the session that a subject names. It opens the session of a path.
func (d *dialog) sessionOf(subject api.Subject) (api.Session, error) {
	if subject.Session == 0 {
		return d.open(place{host: subject.Host, dir: cmp.Or(subject.Path, subject.Project)})
	}
	if known, ok := d.w.snapshot().session(subject.Host, subject.Session); ok {
		return known.Session, nil
	}
	// A session that was just made may be ahead of the overview.
	all, err := call(d.ctx, d.w, subject.Host, api.SessionList, api.None{})
	i := slices.IndexFunc(all, func(s api.Session) bool { return s.Host == subject.Host && s.ID == subject.Session })
	if i < 0 {
		return api.Session{}, cmp.Or(err, errors.New("that session is closed"))
	}
	return all[i], nil
}

// session returns the session that the action was run on, or else has the user pick one.
func (d *dialog) session(title string) (api.Session, error) {
	if d.Subject.Session != 0 || d.Subject.Path != "" {
		return d.sessionOf(d.Subject)
	}
	chosen, err := pick(d, picker{topic: "session", title: title, empty: "There is no session. Open a folder first.", takeSole: true}, d.sessionOptions())
	if err != nil {
		return api.Session{}, err
	}
	return d.open(chosen)
}

// namedSession is [dialog.session] for an action whose argument is a session's name or folder.
func (d *dialog) namedSession(title string) (api.Session, error) {
	if d.arg(0) == "" {
		return d.session(title)
	}
	host, ref := api.SplitHost(d.arg(0))
	return d.open(place{host: host, dir: ref})
}

// currentSession is [dialog.session] for an action that takes the current session without asking.
func (d *dialog) currentSession(title string) (api.Session, error) {
	current, ok := d.current()
	if ok && d.Subject == (api.Subject{}) {
		return current.Session, nil
	}
	return d.session(title)
}

// current returns the session that the user dealt with last, or else that of one of the window's folders.
func (d *dialog) current() (api.SessionOverview, bool) {
	return d.w.current(d.ctx, d.w.snapshot(), d.Current, d.Folders)
}

// sessionOptions lists the current session, the window's folders that have none, and then the other sessions.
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
func (d *dialog) hasProject() bool {
	return d.Subject.Project != "" || d.Subject.Session != 0 || d.Subject.Path != ""
}

// project returns a session of the project that the action was run on, or of one that the user picks on the machines.
func (d *dialog) project(title string, machines []string) (api.Session, error) {
	if d.Subject.Session != 0 || d.Subject.Path != "" {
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
			return main.Session, nil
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
	chosen, err := pick(d, picker{topic: "project", title: title, empty: "There is no project. Open a folder first.", takeSole: true}, options)
	if err != nil {
		return api.Session{}, err
	}
	return d.open(chosen)
}

// machines returns the host whose row the action was run on, or else every machine in reach.
func (d *dialog) machines() []string {
	if d.Subject.Host != "" {
		return []string{d.Subject.Host}
	}
	return d.w.snapshot().machines()
}

// gather calls a listing on several machines. It warns of each host that fails, and leaves the others to choose from.
func gather[P, V any](d *dialog, machines []string, method api.Method[P, []V], params P) ([]hostAnswer[[]V], error) {
	var good []hostAnswer[[]V]
	for _, answer := range callEach(d.ctx, d.w, machines, method, params) {
		switch {
		case answer.err == nil:
			good = append(good, answer)
		case answer.host == "" || len(machines) == 1:
			return nil, answer.err
		default:
			d.warn(answer.err.Error())
		}
	}
	return good, nil
}

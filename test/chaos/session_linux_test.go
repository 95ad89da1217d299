package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

// A session acts at random, and notes what the daemon acknowledged. A call that was cut short may or
// may not have taken effect.
type session struct {
	*harness.Home
	random *rand.Rand
	stem   string
	serial int

	// names are the last name that was acknowledged, and those tried since.
	names  []string
	panes  []*pane
	runs   map[api.RunID]api.RunStatus
	shares map[string]string // from the copy's path to its text
	// side is a second session whose start or close may have been interrupted. work is a file in it.
	side, work string

	window   *harness.Window
	agent    *harness.Agent
	terminal *harness.Process
}

type pane struct {
	api.Pane
	typed []string
}

func newSession(project *harness.Home, name string, random *rand.Rand) *session {
	made := harness.MustCall(project, api.SessionNew, api.NewSessionParams{Name: name})
	s := &session{Home: project.In(made.Dir), random: random, stem: name, names: []string{name},
		runs: map[api.RunID]api.RunStatus{}, shares: map[string]string{}}
	for range panesEach {
		started, err := s.startPane()
		harness.Must(s.T, err)
		s.panes = append(s.panes, started)
	}
	return s
}

// startPane starts a program that fills the scrollback, and then writes down what it is sent.
func (s *session) startPane() (*pane, error) {
	started, err := harness.Call(s.Home, api.PaneNew, api.NewPaneParams{Size: api.Size{Cols: 80, Rows: 24},
		Command: []string{"sh", "-c", `seq 300; exec tee "$HOME/typed-$THOLE_PANE"`}})
	return &pane{Pane: started}, err
}

func (s *session) fresh() string {
	s.serial++
	return fmt.Sprintf("%s-%d", s.stem, s.serial)
}

// comeAndGo connects or disconnects an editor, an agent and a terminal. Those that stay connected must
// survive the kills.
func (s *session) comeAndGo() {
	if s.agent != nil {
		s.window.Open("notes.txt", s.fresh(), true)
		if file := s.agent.AwaitFile("the open file", func(f api.File) bool { return f.Path == "notes.txt" }); !file.Unsaved {
			s.T.Errorf("the agent sees %+v", file)
		}
		s.leave()
	} else if s.random.IntN(3) == 0 {
		s.window, s.agent = s.Window(), s.Agent()
		s.terminal = s.Start("attach", fmt.Sprint(s.panes[0].ID))
	}
}

func (s *session) leave() {
	if s.agent != nil {
		s.window.Kill()
		s.agent.Kill()
		s.terminal.Kill()
		s.agent = nil
	}
}

// act makes a few changes, and stops at the first that is cut short.
func (s *session) act() {
	for range 3 {
		err := pick(s.random, []func() error{s.rename, s.send, s.send, s.replacePane, s.run, s.run, s.share, s.startAndClose})()
		if err != nil && api.CodeOf(err) != api.CodeUnavailable {
			s.T.Errorf("a call in %s was refused: %v", s.stem, err)
		}
		if err != nil || s.side != "" {
			return
		}
	}
}

func (s *session) rename() error {
	name := s.fresh()
	s.names = append(s.names, name)
	_, err := harness.Call(s.Home, api.SessionRename, api.RenameParams{Name: name})
	if err == nil {
		s.names = []string{name}
	}
	return err
}

func (s *session) send() error {
	// If a line was interrupted before its Enter, its text starts the next line.
	p, line := pick(s.random, s.panes), "<"+s.fresh()+">"
	_, err := harness.Call(s.Home, api.PaneSend, api.SendParams{PaneTarget: api.PaneTarget{Pane: p.ID}, Text: line})
	if err == nil {
		p.typed = append(p.typed, line)
	}
	return err
}

func (s *session) replacePane() error {
	i := s.random.IntN(panesEach)
	started, err := s.startPane()
	if err == nil {
		old := s.panes[i]
		s.panes[i] = started
		_, err = harness.Call(s.Home, api.PaneKill, api.PaneTarget{Pane: old.ID})
	}
	return err
}

func (s *session) run() error {
	name := pick(s.random, []string{"pass", "fail"})
	want := map[string]api.RunStatus{"pass": api.RunPassed, "fail": api.RunFailed}[name]
	// The answer comes while the task is running, so that a kill can fall between the answer and the
	// task's end.
	if s.agent != nil {
		if answer := s.agent.Go("task_run", harness.Args{"name": name, "wait_seconds": 0}).Wait(); !answer.IsError {
			s.runs[harness.Decode[api.Run](s.T, answer.Text).ID] = want
		}
		return nil
	}
	report, err := harness.Call(s.Home, api.TaskRun, api.TaskRunParams{Name: name, WaitSeconds: new(0.0)})
	if err == nil {
		s.runs[report.ID] = want
	}
	return err
}

func (s *session) share() error {
	content := s.fresh()
	shared, err := harness.Call(s.Home, api.SessionShare, api.ShareParams{Path: s.Write("report.txt", content)})
	if err == nil {
		s.shares[shared.Path] = content
	}
	return err
}

func (s *session) startAndClose() error {
	s.side, s.work = "side-"+s.fresh(), ""
	made, err := harness.Call(s.Home, api.SessionNew, api.NewSessionParams{Name: s.side})
	if err == nil {
		s.work = s.Write(made.Dir+"/work.txt", s.side)
		_, err = harness.Call(s.Home, api.SessionClose, api.CloseParams{Target: api.Target{Session: s.side}, Force: true})
	}
	return err
}

// settle clears away what calls that were cut short have left, as their caller would.
func (s *session) settle() {
	for _, p := range harness.MustCall(s.Home, api.PaneList, api.None{}) {
		if p.SessionID == s.panes[0].SessionID && p.Kind == api.PaneShell && !slices.ContainsFunc(s.panes, func(own *pane) bool { return own.ID == p.ID }) {
			harness.MustCall(s.Home, api.PaneKill, api.PaneTarget{Pane: p.ID})
		}
	}
	if s.side == "" {
		return
	}
	open := slices.ContainsFunc(harness.MustCall(s.Home, api.SessionList, api.None{}), func(o api.Session) bool { return o.Name == s.side })
	switch {
	case !open && s.work == "":
		harness.MustCall(s.Home, api.SessionNew, api.NewSessionParams{Name: s.side})
	case !open:
		harness.MustCall(s.Home, api.SessionRestore, api.RestoreParams{Name: s.side})
	}
	if s.work != "" {
		harness.Contains(s.T, s.Read(s.work), s.side)
	}
	harness.MustCall(s.Home, api.SessionClose, api.CloseParams{Target: api.Target{Session: s.side}, Force: true})
	harness.MustCall(s.Home, api.TrashEmpty, api.ClosedParams{Name: s.side})
	s.side = ""
}

func (s *session) verify() {
	if name := harness.MustCall(s.Home, api.SessionInfo, api.Target{}).Name; !slices.Contains(s.names, name) {
		s.T.Errorf("the session is called %s, not one of %q", name, s.names)
	}
	for _, p := range s.panes {
		s.verifyPane(p)
	}
	for id, want := range s.runs {
		if run := harness.MustCall(s.Home, api.RunOutput, api.RunOutputParams{ID: id, WaitSeconds: 30}); run.Status != want {
			s.T.Errorf("a run that %s is on record as %+v", want, run)
		}
	}
	harness.Await(s.T, "every run to be over", func() error {
		for _, run := range harness.MustCall(s.Home, api.RunList, api.RunListParams{SessionOnly: true}).Runs {
			if run.Status == api.RunRunning {
				return fmt.Errorf("%+v goes on", run)
			}
		}
		return nil
	})
	listed := harness.MustCall(s.Home, api.ShareList, api.Target{})
	for path, content := range s.shares {
		if !slices.ContainsFunc(listed, func(l api.Share) bool { return l.Path == path }) || s.Read(path) != content {
			s.T.Errorf("the share %s is lost", path)
		}
	}
}

// verifyPane checks that the same process still reads and prints, and that it received each line once.
func (s *session) verifyPane(p *pane) {
	if !proc.Alive(p.PID) {
		s.T.Fatalf("the process of pane %d has died", p.ID)
	}
	target, last := api.PaneTarget{Pane: p.ID}, "<"+s.fresh()+">"
	harness.MustCall(s.Home, api.PaneSend, api.SendParams{PaneTarget: target, Text: last})
	harness.MustCall(s.Home, api.PaneWait, api.WaitParams{PaneTarget: target, Text: "(?s)" + last + ".*" + last})
	harness.Await(s.T, "the pane to have had each line once", func() error {
		got := s.Read(fmt.Sprint(s.Root, "/home/typed-", p.ID))
		for _, line := range p.typed {
			if n := strings.Count(got, line); n != 1 {
				return fmt.Errorf("pane %d has had %s %d times", p.ID, line, n)
			}
		}
		return nil
	})
}

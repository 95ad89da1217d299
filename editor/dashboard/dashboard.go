// Package dashboard is `thole dashboard`. It is a client of the editor protocol, like the editors' plugins: it draws the
// daemon's views in a terminal, and carries out the steps of the daemon's actions.
package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/git"
)

// framesPerSecond is the highest rate that Bubble Tea allows. Nothing appears before the next frame, so a high rate
// shortens the wait at start-up and after a key.
const framesPerSecond = 120

// Options are what the dashboard needs from the program.
type Options struct {
	Dialer client.Dialer
	// Thole is the path of the program whose `attach` shows a pane.
	Thole string
	// Titles has each action's line in the menu.
	Titles map[api.ActionID]string
}

// Run shows the dashboard on this process's terminal, until the user quits or ctx ends.
func Run(ctx context.Context, opts Options) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb" {
		return api.Errorf(api.CodeUsage, "the dashboard needs a terminal; over ssh use `ssh -t`, and in a script `thole session list`")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l, err := connect(ctx, opts.Dialer)
	if err != nil {
		return err
	}
	defer l.close()
	colors := colorprofile.Env(os.Environ())
	if os.Getenv("NO_COLOR") != "" { // The library honours only values that read as true.
		colors = colorprofile.ASCII
	}
	program := tea.NewProgram(newModel(ctx, opts, l), tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithColorProfile(colors),
		tea.WithFPS(framesPerSecond), tea.WithFilter(withPresentSize))
	go l.deliver(ctx, program.Send)
	followResizes(ctx, program)
	_, err = program.Run()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// The model is the dashboard's whole state. Only Bubble Tea's loop uses it, so it needs no lock.
type model struct {
	Options
	ctx  context.Context
	link *link
	// commands collects the commands that the current Update will return to Bubble Tea.
	commands []tea.Cmd

	width, height int
	theme         theme
	terminal      api.Terminal
	focused       bool
	// connected is false while there is no daemon.
	connected bool
	// attached is the pane that has the whole terminal, if any.
	attached api.PaneRef
	gate     gate
	reported screenReport

	status api.View
	// quiet keeps the next status from ringing the bell. The first status of a connection lists calls for attention
	// that are not new.
	quiet    bool
	sessions *list
	// inner is a view of one session, such as its changes, which is shown in place of the sessions.
	inner *list
	// filtering says that keys go to the list's filter.
	filtering bool
	preview   *page
	// reader is a page that fills the screen.
	reader *page
	// dialogs wait for answers. The first is on the screen.
	dialogs []*dialog
	// runs are the actions that are under way. front is the run that the user is waiting for, or nil. While front is
	// set, keys do not reach the lists.
	runs  []*run
	front *run
	// notices are on the screen, and history has the text of the latest ones.
	notices []api.Notice
	history []string
	// quitting is set after a first request to quit while actions were under way.
	quitting bool
	// spots are the areas of the last frame that respond to the mouse.
	spots []spot
}

// A step is a message that changes the model.
type step func()

func newModel(ctx context.Context, opts Options, l *link) *model {
	m := &model{Options: opts, ctx: ctx, link: l, theme: newTheme(true), focused: true, connected: true, quiet: true}
	m.sessions = newList(api.ViewParams{View: api.ViewSessions, Folders: m.folders()})
	m.sessions.wanted = m.sessions.firstChoices()
	m.resume()
	m.hold(startPause)
	return m
}

// folders returns the working directory, which plays the part of an editor's folders.
func (m *model) folders() []string {
	if m.Dialer.Dir == "" {
		return nil
	}
	return []string{m.Dialer.Dir}
}

// openCheckout opens and selects a session for the checkout that the dashboard was started in, unless the checkout
// already has one. Without a session, the project would have no row. A folder outside any checkout gets no session,
// because over ssh the dashboard starts in the home folder.
func (m *model) openCheckout() {
	dir, err := filepath.EvalSymlinks(m.Dialer.Dir)
	if err != nil || !filepath.IsAbs(dir) { // The working directory has been removed.
		return
	}
	if _, found := git.Find(dir); !found {
		return
	}
	call(m.link, api.SessionAt, api.PathParams{Path: dir}, func(open *api.Session, err error) {
		if open != nil || err != nil {
			m.fail(err)
			return
		}
		call(m.link, api.SessionOpen, api.Target{Session: dir}, func(opened api.Session, err error) {
			m.fail(err)
			if err == nil {
				m.sessions.want(isSession(sessionSubject(opened)))
			}
		})
	})
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd {
	m.do(tea.RequestBackgroundColor)
	m.openCheckout()
	return m.takeCommands()
}

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case step:
		msg()
	case []api.Message:
		for _, message := range msg {
			m.receive(message)
		}
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.theme = newTheme(msg.IsDark())
	case tea.FocusMsg:
		m.focused = true
	case tea.BlurMsg:
		m.focused = false
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseClickMsg, tea.MouseWheelMsg:
		if m.attached.Pane == 0 { // While a pane is attached, input is meant for the pane.
			m.input(msg)
		}
	}
	m.followSelection()
	m.reportScreen()
	return m, m.takeCommands()
}

func (m *model) do(cmd tea.Cmd) { m.commands = append(m.commands, cmd) }

func (m *model) after(pause time.Duration, s step) {
	m.do(tea.Tick(pause, func(time.Time) tea.Msg { return s }))
}

func (m *model) takeCommands() tea.Cmd {
	cmd := tea.Batch(m.commands...)
	m.commands = nil
	return cmd
}

// list returns the list that is on the screen.
func (m *model) list() *list {
	if m.inner != nil {
		return m.inner
	}
	return m.sessions
}

func (m *model) receive(message api.Message) {
	switch message.Method {
	case "thole/status":
		m.setStatus(decode[api.View](message.Params))
	case "thole/connection":
		m.setConnected(decode[struct{ Connected bool }](message.Params).Connected)
	case "thole/show":
		m.announceShare(decode[api.Shown](message.Params))
	case "window/showMessage":
		m.warn(decode[struct{ Message string }](message.Params).Message)
	default:
		m.link.route(message)
	}
}

func decode[V any](data []byte) (value V) {
	_ = json.Unmarshal(data, &value) // The daemon has encoded it from the same type.
	return value
}

// setStatus rings the bell for each new call for attention. It also closes the page of a request that no longer waits.
func (m *model) setStatus(status api.View) {
	for _, row := range status.Rows {
		known := slices.ContainsFunc(m.status.Rows, func(old api.Row) bool { return old.ID == row.ID })
		if !known && row.Subject.Request != "" { // A notice such as "Approved" would hide the request, or seem to be about it.
			m.dropBriefNotices()
		}
		// If the dashboard itself runs in a pane, a bell would make that pane call for attention too.
		if !known && row.Notice != nil && !m.quiet && !m.terminal.InPane && m.attached.Pane == 0 {
			m.do(tea.Raw("\a"))
			m.do(tea.SendNotification(tea.Notification{Title: "Thole", Body: row.Notice.Text, OnlyWhenUnfocused: true}))
		}
	}
	wasShown := m.shownRequest() != nil
	m.status, m.quiet = status, false
	if wasShown && m.shownRequest() == nil {
		m.closeReader()
		m.hold(answerPause)
	}
}

// setConnected handles a change in the connection. When the daemon has gone, it forgets what that daemon sent, but
// keeps the user's place in the lists.
func (m *model) setConnected(connected bool) {
	m.connected = connected
	if connected {
		m.resume()
		return
	}
	if len(m.dialogs) > 0 || m.reader != nil { // The user's next keys are meant for the dialog or the reader, which is about to close.
		m.hold(answerPause)
	}
	m.pause()
	m.closeReader()
	m.status, m.dialogs, m.quiet = api.View{}, nil, true
	// A new daemon's first views lack the rows of servers and hosts, so select the user's row again when it reappears.
	place := m.sessions.selected().ID
	m.sessions.wanted = []func(api.Row) bool{func(r api.Row) bool { return r.ID == place }}
}

// resume starts watching the lists, unless a pane is attached.
func (m *model) resume() {
	if m.attached.Pane != 0 {
		return
	}
	call(m.link, api.TerminalOpen, api.TerminalParams{}, func(t api.Terminal, _ error) { m.terminal = t })
	m.watch(m.sessions)
	if m.inner != nil {
		m.watch(m.inner)
	}
}

// pause ends the watches, while nobody can see what they send.
func (m *model) pause() {
	m.sessions.stop()
	if m.inner != nil {
		m.inner.stop()
	}
	m.setPreview(nil)
}

func (m *model) watch(l *list) {
	l.stop()
	l.stop = stream(m.link, api.ViewWatch, l.params, func(view api.View) {
		l.setView(view)
		if m.inner != nil && l == m.sessions && !hasRow(view.Rows, isSession(m.inner.params.Subject)) {
			m.closeInner()
		}
	}, func(_ api.None, err error) {
		if api.CodeOf(err) != cancelledCode {
			m.fail(err)
		}
	})
}

// openInner shows a view of a session in place of the sessions.
func (m *model) openInner(view api.ViewName, subject api.Subject) {
	m.closeInner()
	m.inner = newList(api.ViewParams{View: view, Subject: api.Subject{Host: subject.Host, Session: subject.Session}, Folders: m.folders()})
	m.watch(m.inner)
}

func (m *model) closeInner() {
	if m.inner != nil {
		m.inner.stop()
	}
	m.inner, m.filtering = nil, false
}

// screenReport has the fields of thole/screen that apply to a window without files.
type screenReport struct {
	Time      int64           `json:"time"`
	Active    bool            `json:"active"`
	Focus     api.Focus       `json:"focus"`
	Terminals []shownTerminal `json:"terminals"`
}

type shownTerminal struct {
	api.PaneRef
	Visible bool `json:"visible"`
}

// reportScreen says which pane the user sees. While a pane has the terminal, its `thole attach` reports the focus.
func (m *model) reportScreen() {
	report := screenReport{Active: m.focused && m.attached.Pane == 0, Focus: api.FocusNone}
	shown := m.attached
	if m.preview != nil && m.reader == nil {
		shown = api.PaneRef{Host: m.preview.subject.Host, Pane: m.preview.subject.Pane}
	}
	if shown.Pane != 0 {
		report.Terminals = []shownTerminal{{shown, true}}
	}
	if !reflect.DeepEqual(report, m.reported) {
		m.reported = report
		report.Time = time.Now().UnixMilli()
		m.link.notify("thole/screen", report)
	}
}

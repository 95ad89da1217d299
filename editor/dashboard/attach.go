package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"thole/internal/api"
)

// attach gives the terminal to `thole attach`, until the user detaches or the pane ends.
func (m *model) attach(pane api.PaneRef) {
	report, reportEnd, err := os.Pipe()
	if err != nil {
		m.fail(err)
		return
	}
	var complaint strings.Builder
	cmd := exec.CommandContext(m.ctx, m.Thole, "attach", "--report-fd", "3", pane.String())
	cmd.ExtraFiles, cmd.Stderr = []*os.File{reportEnd}, &complaint
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // It restores the terminal.
	m.attached = pane
	m.pause()
	m.closeReader()
	m.do(tea.ExecProcess(cmd, func(err error) tea.Msg {
		defer report.Close()
		reportEnd.Close()
		var end api.AttachEnd
		if err == nil {
			err = json.NewDecoder(report).Decode(&end)
		}
		return step(func() {
			m.comeBack(end)
			if err != nil {
				m.warn(cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
			}
		})
	}))
}

func (m *model) comeBack(end api.AttachEnd) {
	m.attached, m.focused = api.PaneRef{}, true
	if m.connected {
		m.resume()
	}
	switch end.Reason {
	case api.EndDetached, api.EndSwitched:
		m.sessions.selectFirst(isPane(end.PaneRef))
		m.hold(startPause)
		return
	case api.EndExited:
		advice := fmt.Sprintf("`thole capture %v` shows what it printed.", end.PaneRef)
		m.notify(api.Notice{Text: end.Exit() + " " + advice, Warning: end.ExitCode != 0})
	}
	m.hold(answerPause) // The user may still be typing to the pane.
}

package remote

import (
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAHostsNotificationsReachThisDesktop(t *testing.T) {
	laptop, box, shop := linked(t)
	desktop := laptop.Desktop()
	w := window(box)
	call := shop.Agent().Go("session_rename", harness.Args{"name": "renamed"})
	harness.Contains(t, desktop.Next(), "box: Claude Code asks to control this session\n", "shop/shop", "renamed")
	w.Answer(true)
	call.Succeeds()
}

func TestANewStreamGivesAHostNoNewBurstOfNotifications(t *testing.T) {
	s := scriptedHost(t)
	desktop, start := s.Local.Desktop(), time.Now()
	for _, round := range []string{"first", "second", "third"} {
		events := s.next("events")
		for range 15 {
			events.report(api.Event{Type: "desktop.notice", Data: harness.Args{"title": round}})
		}
		events.report(api.Event{Type: api.EventPaneChanged, Data: api.Pane{Title: round}})
		awaitEvent(t, s.w, round)
		events.Close()
	}
	most := 10 + int(time.Since(start)/(3*time.Second))

	// A daemon sends its pending notifications before it exits, so the notification for this file comes
	// after them all.
	s.w.Kill()
	s.Local.Thole("daemon", "restart")
	notes := s.Local.In("notes")
	notes.Thole("share", notes.Write("last", "words"))
	shown := 0
	for strings.HasPrefix(desktop.Next(), "box: ") {
		shown++
	}
	if shown < 10 || shown > most {
		t.Errorf("%d notifications were shown, not 10 to %d", shown, most)
	}
}

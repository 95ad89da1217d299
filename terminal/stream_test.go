package terminal

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"thole/internal/api"
	"thole/terminal/vt"
)

// A viewer is a terminal that is attached to a pane without a program.
type viewer struct {
	*pane
	client *client
	lines  int
}

func newViewer() *viewer {
	v := &viewer{pane: &pane{term: vt.New(80, 24, 100)}}
	v.info.Size = api.Size{Cols: 80, Rows: 24}
	v.client = &client{size: v.info.Size}
	v.clients = []*client{v.client}
	v.take()
	return v
}

// take returns what the terminal is sent next.
func (v *viewer) take() string { return string(v.takeFramesLocked(v.client, nil)) }

// print has the program print for a while at a rate in bytes a second, with a new title each time. It returns what
// the terminal was sent meanwhile.
func (v *viewer) print(rate int, d time.Duration) string {
	var sent strings.Builder
	for range d / sketchInterval {
		if rate > 0 {
			v.lines++
			output := v.term.Relay(nil, fmt.Appendf(nil, "\x1b]0;title %d\aline %d\r\n", v.lines, v.lines))
			v.relayLocked(output, v.flood.add(rate/int(time.Second/sketchInterval)))
		}
		sent.WriteString(v.take())
		<-time.After(sketchInterval)
	}
	return sent.String()
}

func TestATerminalFollowsAgainOnlyWhenAFloodHasEased(t *testing.T) {
	for name, c := range map[string]struct {
		rate    int
		lasts   time.Duration
		follows bool
	}{
		"a brief pause":         {0, 100 * time.Millisecond, false},
		"a slower flood":        {2 << 20, time.Second, false},
		"silence":               {0, 300 * time.Millisecond, true},
		"output at a calm rate": {20 << 10, time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				v := newViewer()
				v.print(4*floodRate, time.Second)
				v.print(c.rate, c.lasts)
				if v.client.following != c.follows {
					t.Errorf("following is %v", v.client.following)
				}
			})
		})
	}
}

func TestAFloodIsSketchedTenTimesASecondWithoutResets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newViewer()
		v.print(4*floodRate, time.Second)
		sent := v.print(4*floodRate, time.Second)
		if sketches, titles := strings.Count(sent, "\x1b[1H"), strings.Count(sent, "\x1b]0;title"); sketches != 10 || titles != 10 {
			t.Errorf("got %d sketches and %d titles, want 10 of each", sketches, titles)
		}
		if strings.Contains(sent, vt.Reset) {
			t.Error("a new title reset the terminal")
		}
	})
}

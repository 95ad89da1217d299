package pull

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
)

func TestNextPause(t *testing.T) {
	running, failing := &api.PullRequest{Pending: 1}, &api.PullRequest{Pending: 1, Error: "offline"}
	for _, c := range []struct {
		name       string
		last, want time.Duration
		changed    bool
		pull       *api.PullRequest
	}{
		{"the first", 0, firstPause, false, nil},
		{"no change doubles it", firstPause, 2 * firstPause, false, running},
		{"running checks keep it short", runningPause, runningPause, false, running},
		{"a change starts again", longestPause, firstPause, true, running},
		{"a new failure does not", runningPause, 2 * runningPause, true, failing},
		{"it has a limit", longestPause, longestPause, false, &api.PullRequest{}},
	} {
		if got := nextPause(c.last, c.changed, c.pull); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestQuoteKeepsTextInItsFence(t *testing.T) {
	for _, body := range []string{"plain", "```\nout\n````", "a\r\nb\x1b[201~\xff", strings.Repeat("é``` ", maxQuote)} {
		quoted := quote("They", body)
		fence := quoted[strings.LastIndexByte(quoted, '\n')+1:]
		if err := (api.SendParams{Text: quoted}).Validate(); err != nil || strings.Count(quoted, fence) != 2 || len(quoted) > maxQuote+300 {
			t.Errorf("%.40q is quoted as %.200q: %v", body, quoted, err)
		}
	}
}

func TestANestedRepositoryIsNotCommitted(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	g := gh{dir: t.TempDir(), env: []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `for dir in . lib; do
		git init -q $dir; git -C $dir config user.name a; git -C $dir config user.email a@example.com; git -C $dir commit -qm first --allow-empty
	done`)
	cmd.Dir, cmd.Env = g.dir, g.env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	p := &Pulls{Options: Options{Secret: func(...string) bool { return false }}}
	if _, err := p.commit(t.Context(), g, "Add lib"); err == nil || !strings.Contains(err.Error(), "lib/ is a git repository of its own") {
		t.Errorf("got the error %v", err)
	}
}

package tasks

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/client"
	"thole/test/harness"
)

// follow follows the output of run 1, and returns all the lines that were streamed, and the answer.
func follow(h *harness.Home, lines int, each func(api.RunReport)) (string, api.RunReport) {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	defer cancel()
	conn, err := h.Dialer().Dial(ctx, api.ConnControl)
	harness.Must(h.T, err)
	defer conn.Close()
	var all strings.Builder
	last, err := client.Stream(ctx, conn, api.RunOutput, api.RunOutputParams{ID: 1, Lines: lines, Follow: true}, func(part api.RunReport) error {
		all.WriteString(part.Output)
		each(part)
		return nil
	})
	harness.Must(h.T, err)
	return all.String(), last
}

func startInBackground(h *harness.Home, name string) {
	harness.MustCall(h, api.TaskRun, api.TaskRunParams{Name: name, WaitSeconds: new(0.0)})
}

const awaitGo = "until [ -e go ]; do sleep 0.02; done"

func TestFollowingGivesUnfinishedLinesAndThenTheEnd(t *testing.T) {
	shop := trusted(t, files{"a.c": "", "thole.toml": `tasks.ask.command = 'echo a.c:1: no; printf "name? "; ` + awaitGo + `; printf "you\nbye"; exit 3'`})
	startInBackground(shop, "ask")
	got, last := follow(shop, 0, func(part api.RunReport) {
		if part.Unfinished == "name? " {
			shop.Write("go", "")
		}
	})
	if got != "a.c:1: no\nname? you\nbye\n" || last.Status != api.RunFailed || last.Output+last.Note != "" || len(last.Errors) != 1 {
		t.Errorf("got %q and %+v", got, last)
	}
	if got, last := follow(shop, 2, func(api.RunReport) {}); got != "name? you\nbye\n" || last.Status != api.RunFailed {
		t.Errorf("after its end, got %q and %+v", got, last)
	}
}

func TestFollowingGoesOnPastWhatIsKept(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.much.command = 'seq -f %0999g 3000; printf more; ` + awaitGo + `; echo; seq -f %0999g 3001 4000'`})
	startInBackground(shop, "much")
	harness.Until(t, "the first part", func() bool { return strings.HasSuffix(shop.Thole("history", "show", "1", "--lines", "1"), "more") })
	got, _ := follow(shop, 1, func(api.RunReport) { shop.Write("go", "") })
	var want strings.Builder
	fmt.Fprintf(&want, "%0999d\nmore\n", 3000)
	for n := 3001; n <= 4000; n++ {
		fmt.Fprintf(&want, "%0999d\n", n)
	}
	if got != want.String() {
		t.Errorf("got %d bytes of %d", len(got), want.Len())
	}
}

func TestAnAgentThatFollowsGetsNoPieceOfASecret(t *testing.T) {
	shop := trusted(t, files{".gitignore": ".env\n", "thole.toml": `tasks.slow.command = 'printf "first hunter2-xy"; ` + awaitGo + `; echo "zzy-plugh last"'`})
	shop.Write(".env", "DB_PASSWORD=hunter2-xyzzy-plugh\n")
	startInBackground(shop, "slow")
	got, _ := follow(shop.AsAgent(), 0, func(part api.RunReport) {
		harness.Lacks(t, part.Output+part.Unfinished, "hunt", "plugh")
		if part.Unfinished == "first ***" {
			shop.Write("go", "")
		}
	})
	if got != "first *** last\n" {
		t.Errorf("got %q", got)
	}
}

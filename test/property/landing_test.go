package property_test

import (
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// commandsOfLanding is about how many git commands a landing runs, with its close.
const commandsOfLanding = 45

// landingCheck fails if the files of two sessions meet that must not, and otherwise notes the tree that it passed on.
const landingCheck = `[tasks.test]
command = 'test "$(ls | grep -c ^rival)" -le 1 && git rev-parse "HEAD^{tree}" >>"$HOME/passed"'
`

// TestOnlyCheckedWorkLands lands three sessions at once in each round, and kills the daemon at a random git command.
// A round counts as 30 of PROPERTY_STEPS.
func TestOnlyCheckedWorkLands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setting(t, "PROPERTY_SEED", "1"), false)
	w.shop.Write("thole.toml", landingCheck)
	w.shop.Git("add", "thole.toml")
	w.shop.Git("commit", "-qm", "Add the check")
	first := w.shop.Git("rev-parse", "HEAD")
	for range setting(t, "PROPERTY_STEPS", "120") / 30 {
		works := []work{w.startWork(), w.startWork(), w.startWork()}
		w.killDuring(2*commandsOfLanding, func() {
			var landings []*harness.Process
			for _, each := range works {
				landings = append(landings, w.shop.Start(each.command...))
			}
			for _, landing := range landings {
				landing.Wait()
			}
		})
		w.listed() // This starts the next daemon.
		for _, each := range works {
			if !w.verifyLanding(each) {
				w.tell("land %s again", each.name)
				again := w.shop.Run(append(each.command, "--json")...)
				outcome := harness.Decode[api.Landing](t, again.Stdout).Outcome
				if landed := w.verifyLanding(each); landed != (outcome == api.OutcomeLanded) || !landed && !each.risky {
					t.Fatalf("%s: landed is %t after %+v", each.name, landed, again)
				}
			}
		}
		passed := w.shop.MustExec("sh", "-c", `cat "$HOME/passed"`)
		for entry := range strings.Lines(w.shop.Git("log", "--walk-reflogs", "--format=%H %T", "main")) {
			commit, tree, _ := strings.Cut(strings.TrimSpace(entry), " ")
			if commit == first {
				break
			}
			harness.Contains(t, passed, tree)
		}
		if status := w.shop.Git("status", "--porcelain"); status != "" {
			t.Fatalf("the target's checkout has changes:\n%s", status)
		}
	}
}

// A work is a session that is about to land.
type work struct {
	name    string
	in      *harness.Home
	command []string
	// files each hold the session's name, and before describes its checkout.
	files  []string
	before string
	// risky work may conflict, or fail the check.
	risky bool
}

func describeCheckout(in *harness.Home) string {
	return in.Git("status", "--porcelain=v2", "--branch") + in.Git("diff")
}

func (w *world) startWork() work {
	name := w.next("work-%d")
	each := work{name: name, in: w.shop.In(w.shop.Thole("session", "new", name)), command: []string{"session", "land", name, "-m", name}}
	each.files = []string{name + "-committed", name + "-staged", name + "-untracked"}
	if risk := w.random.IntN(4); risk < 2 {
		each.files, each.risky = append(each.files, []string{"cart.txt", "rival-" + name}[risk]), true
	}
	for _, file := range each.files {
		each.in.Write(file, name)
	}
	each.in.Git("add", each.files[0])
	each.in.Git("commit", "-qm", "Start "+name)
	each.in.Git("add", each.files[1])
	if w.random.IntN(3) == 0 {
		each.command = append(each.command, "--squash")
	}
	each.before = describeCheckout(each.in)
	w.tell("%v, with %v", each.command, each.files)
	return each
}

// verifyLanding fails unless the work has landed whole and its session is closed, or the session is as it was.
func (w *world) verifyLanding(each work) (landed bool) {
	landed = w.shop.Git("ls-files", each.files[0]) != ""
	if open := slices.Contains(w.listed(), each.in.Dir); open == landed {
		w.t.Fatalf("%s: landed and open are both %t", each.name, landed)
	}
	holder := w.shop
	if !landed {
		holder = each.in
		if now := describeCheckout(each.in); now != each.before {
			w.t.Fatalf("%s was:\n%s\nand is:\n%s", each.name, each.before, now)
		}
	}
	for _, file := range each.files {
		if got := holder.Read(file); got != each.name {
			w.t.Fatalf("%s of %s holds %q", file, each.name, got)
		}
	}
	return landed
}

// commandsOfSync is about how many git commands a sync with uncommitted work runs.
const commandsOfSync = 34

// TestAKilledSyncLosesNothing kills the daemon at a random git command of a sync. A round counts as 15 of PROPERTY_STEPS.
func TestAKilledSyncLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setting(t, "PROPERTY_SEED", "1"), false)
	for range setting(t, "PROPERTY_STEPS", "120") / 15 {
		each := w.startWork()
		each.in.Write(each.files[1], "edited after it was staged")
		news := []string{w.next("news-%d"), "cart.txt"}[w.random.IntN(2)]
		w.shop.Write(news, "from main, for "+each.name)
		w.shop.Git("add", news)
		w.shop.Git("commit", "-qm", "Move on")
		own := func() string {
			return each.in.Git("status", "--porcelain", "--branch") + each.in.Git("diff") + each.in.Git("diff", "--cached") + each.in.Git("log", "--format=%s", "main..")
		}
		before, head := own(), each.in.Git("rev-parse", "HEAD")
		w.killDuring(commandsOfSync, func() { w.shop.Run("session", "sync", each.name) })
		w.listed() // This starts the next daemon.
		if now := own(); now != before {
			t.Fatalf("%s was:\n%s\nand is:\n%s", each.name, before, now)
		}
		if each.in.Git("rev-parse", "HEAD") != head && each.in.Git("rev-parse", "HEAD^") != w.shop.Git("rev-parse", "main") {
			t.Fatalf("%s is neither as it was nor on top of main", each.name)
		}
	}
}

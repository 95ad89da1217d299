package nvim_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestTwoSessionsThatEditOneLineLand(t *testing.T) {
	home := project(t)
	first, second := home.In(home.Thole("session", "new", "first")), home.In(home.Thole("session", "new", "second"))
	d := openScene(t, home)
	d.Command("Thole dashboard")
	first.Write("notes.txt", "uno\ntwo\nthree\n")
	second.Write("notes.txt", "eins\ntwo\nthree\n")
	d.awaitRow(`first.*conflict`)
	d.awaitRow(`second.*conflict`)

	d.Command("Thole session land first")
	d.Choose("Land")
	d.Answer("Message for the uncommitted work", "Count in Spanish")
	d.Await("Landed first")
	equal(t, "the landed file", home.Read("notes.txt"), "uno\ntwo\nthree\n")

	d.Keys("Enter")
	second.Git("commit", "--quiet", "--all", "-m", "Count in German")
	d.Command("Thole session land second")
	d.Choose("Land")
	d.Await("second conflicts with main")
	d.Choose("Open the conflict")
	d.Await("<<<<<<<")
	d.Await("Stopped in a conflict")
	second.Write("notes.txt", "uno eins\ntwo\nthree\n")
	d.Command("Thole session sync second")
	d.Await("The conflict is resolved")
	d.Command("Thole session land second")
	d.Choose("Land")
	d.Await("Landed second")
	equal(t, "the resolved file", home.Read("notes.txt"), "uno eins\ntwo\nthree\n")
}

func TestAFailedCheckGoesToTheAgent(t *testing.T) {
	home := withClaude(project(t))
	home = home.With("PATH=" + home.Root + "/agents:" + os.Getenv("PATH"))
	home.Write("Makefile", "test:\n\t@echo broken together; false\n")
	home.Git("add", "Makefile")
	home.Git("commit", "--quiet", "-m", "Add a test")
	home.Thole("trust", "set", home.Dir, "trusted")
	made := harness.Decode[api.NewSession](t, home.Thole("session", "new", "topic", "--agent", "claude", "--json"))
	pane := fmt.Sprint(made.AgentPane)
	home.In(made.Dir).Write("notes.txt", "changed\n")
	d := openScene(t, home.In(made.Dir))
	d.awaitHeard(pane, "claude started")

	d.Command("Thole session land topic")
	d.Choose("Land")
	d.Answer("Message for the uncommitted work", "Change the notes")
	d.Await("hands it over")
	equal(t, "the target's file", home.Read("notes.txt"), "one\ntwo\nthree\n")
	d.Command("Thole session mend")
	d.Choose("test")
	d.awaitHeard(pane, "broken together")
}

func TestSyncingAndLandingOnAnotherHost(t *testing.T) {
	home := project(t)
	far := home.AddHost("box").Repo("api", map[string]string{"main.txt": "one\n"})
	work := far.In(far.Thole("session", "new", "far-work"))
	work.Write("new.txt", "new\n")
	far.Git("commit", "--quiet", "--allow-empty", "-m", "Move on")
	d := openScene(t, home)
	d.Command("Thole dashboard")
	d.awaitRow(`far-work.*↓1\*`)
	d.press("far-work", "U")
	d.Await("Rebased far-work onto main")
	d.press("far-work", "L")
	d.Choose("Land")
	d.Answer("Message for the uncommitted work", "Add a file")
	d.Await("Landed far-work")
	equal(t, "the landed file", far.Read("new.txt"), "new\n")
}

func TestAFullRowIsReadable(t *testing.T) {
	home := project(t)
	work := home.In(home.Thole("session", "new", "fix-login"))
	work.Write("Makefile", "test:\n\t@true\n")
	work.Git("add", "Makefile")
	work.Git("commit", "--quiet", "-m", "Add a test")
	work.Write("notes.txt", strings.Repeat("line\n", 119))
	work.Thole("task", "run", "test")
	d := openScene(t, home)
	d.Command("Thole dashboard")
	d.awaitRow(`fix-login[ …]+↑1\* test passed`)
}

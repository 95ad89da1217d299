package nvim_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// comments lists the comments that the daemon keeps for the session of a folder.
func comments(home *harness.Home) string {
	var list []string
	for _, c := range harness.MustCall(home, api.CommentList, api.Target{}) {
		list = append(list, fmt.Sprintf("%s:%d-%d %s", filepath.Base(c.Path), c.StartLine, c.EndLine, c.Text))
	}
	return strings.Join(list, "; ")
}

func awaitComments(t *testing.T, home *harness.Home, want string) {
	t.Helper()
	harness.Await(t, "the comments "+want, func() error {
		if got := comments(home); got != want {
			return fmt.Errorf("the daemon has %q", got)
		}
		return nil
	})
}

// storeOldComments writes the file in which older versions of the plugin kept a session's comments.
func storeOldComments(home *harness.Home, content string) (path string) {
	s := harness.MustCall(home, api.SessionOpen, api.Target{})
	sum := sha256.Sum256(fmt.Append(nil, s.ID, s.Dir))
	return home.Write(fmt.Sprintf("%s/home/.local/state/nvim/thole/review-%x.json", home.Root, sum[:8]), content)
}

func oldComments(home *harness.Home) string {
	return fmt.Sprintf(`[{"id":"71","path":%[1]q,"base":true,"start_line":1,"end_line":1,"text":"Was fine"},`+
		`{"id":"72","path":%[1]q,"start_line":2,"end_line":3,"text":"Too terse"}]`, home.Path("notes.txt"))
}

const importedComments = "notes.txt:1-1 Was fine; notes.txt:2-3 Too terse"

func awaitDeleted(t *testing.T, path string) {
	t.Helper()
	harness.Until(t, path+" to be deleted", func() bool {
		_, err := os.Stat(path)
		return os.IsNotExist(err)
	})
}

func TestOldCommentsOfEverySessionAreImportedOnce(t *testing.T) {
	home := project(t)
	topic, closed := home.In(home.Thole("session", "new", "topic")), home.In(home.Thole("session", "new", "closed"))
	files := []string{storeOldComments(home, oldComments(home)), storeOldComments(topic, oldComments(topic))}
	closedFile := storeOldComments(closed, oldComments(closed))
	home.Thole("session", "close", "closed")

	d := openScene(t, home, "notes.txt")
	harness.Lacks(t, d.Await("Too terse"), "Was fine")
	for _, file := range files {
		awaitDeleted(t, file)
	}
	equal(t, "the comments of the session that Neovim never showed", comments(topic), importedComments)
	harness.Contains(t, home.Fails(1, "session", "close", "topic"), "2 review comments")

	t.Log("A closed session's file waits for the restore.")
	equal(t, "the closed session's file", home.Read(closedFile), oldComments(closed))
	home.Thole("session", "restore", "closed")
	awaitDeleted(t, closedFile)
	equal(t, "the restored session's comments", comments(closed), importedComments)

	t.Log("A file that is imported again, as after a crash before its deletion, adds nothing.")
	d.Close()
	again := storeOldComments(home, oldComments(home))
	openScene(t, home)
	awaitDeleted(t, again)
	equal(t, "the comments", comments(home), importedComments)
}

func TestOldCommentsThatCannotBeImportedAreKeptAndNamed(t *testing.T) {
	for name, content := range map[string]string{
		"cut short":             `[{"id":"71","path":`,
		"not a list":            `{"id":"71"}`,
		"refused by the daemon": `[{"id":"71","path":"relative.txt","start_line":1,"end_line":1,"text":"Lost?"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			home := project(t)
			topic := home.In(home.Thole("session", "new", "topic"))
			damaged, sound := storeOldComments(home, content), storeOldComments(topic, oldComments(topic))
			d := openScene(t, home)
			d.Await("Repair or delete the file")
			d.Await(filepath.Base(damaged)[:10])
			awaitDeleted(t, sound)
			equal(t, "the damaged file", home.Read(damaged), content)
			equal(t, "the other session's comments", comments(topic), importedComments)
		})
	}
}

func TestACommentFromAnotherClientAppearsAndFollowsItsLine(t *testing.T) {
	home := project(t)
	d := openScene(t, home, "notes.txt")
	put := func(line int, text string) []api.Comment {
		remark := api.Remark{Path: home.Path("notes.txt"), StartLine: line, EndLine: line, Text: text}
		return harness.MustCall(home, api.CommentPut, api.PutCommentsParams{Comments: []api.Comment{{Remark: remark}}})
	}
	first := put(2, "From elsewhere")[0]
	d.awaitRow(`two\n +┃ From elsewhere`)

	t.Log("Another comment arrives while an unsaved edit has moved the first.")
	d.Command("normal ggOzero")
	d.Await("zero")
	put(1, "Later")
	d.awaitRow(`(?s)┃ Later.*two\n +┃ From elsewhere`)
	d.Command("write")
	awaitComments(t, home, "notes.txt:2-2 Later; notes.txt:3-3 From elsewhere")

	t.Log("A save while the daemon is stopped leaves it stopped, and is passed on later.")
	home.Thole("daemon", "stop")
	d.AwaitLua("require('thole.client').problem() ~= nil")
	d.Command("execute 'normal ggoa half' | write")
	d.Await("5L")
	home.Fails(int(api.CodeUnavailable), "daemon", "status")
	home.Thole("session", "list")
	awaitComments(t, home, "notes.txt:3-3 Later; notes.txt:4-4 From elsewhere")

	harness.MustCall(home, api.CommentDelete, api.DeleteCommentsParams{IDs: []string{first.ID}})
	d.AwaitGone("From elsewhere")
}

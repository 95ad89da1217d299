package notice

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/secret"
)

func TestEachConversationIsToldOnceWhatTheUserDid(t *testing.T) {
	s, ctx, tree := api.Session{ID: 1, Dir: "/shop"}, t.Context(), ""
	options := Options{
		Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler),
		// A tree's id lists the files that differ from the tree before it.
		Tree: func(context.Context, api.Session) (string, error) { return "tree " + tree, nil },
		Changed: func(_ context.Context, _ api.Session, _, to string) ([]string, error) {
			return strings.Split(to[5:], ","), nil
		},
		Secret: func(paths ...string) bool { return paths[0] == ".env" },
		Masker: func(api.Session) *secret.Masker { return nil },
	}
	n := &Notices{Options: options}
	turn := func(conversation string, want ...string) {
		t.Helper()
		note := n.Take(ctx, s, conversation)
		n.TurnEnded(ctx, s, conversation)
		expected := ""
		if len(want) > 0 {
			expected = "Thole: since your last turn,\n- " + strings.Join(want, "\n- ") + "\nRead these files again before you edit them."
		}
		if note != expected {
			t.Errorf("%s is told:\n%s\nwant:\n%s", conversation, note, expected)
		}
	}
	turn("a")
	turn("a")

	tree = "cart.go,.env,old.go,odd\n- name"
	n.Undone(1, Hunk{"cart.go", 3, "\treturn 1"}, Hunk{".env", 1, "KEY=hidden"}, Hunk{Path: "back.go"})
	n.Redone(1, Hunk{Path: "back.go"})
	n.Restored(1, "4", nil, []string{"old.go"})
	n.Restored(1, "5", nil, nil)
	n = &Notices{Options: options} // The daemon has restarted.
	turn("a", `The user undid your changes in "cart.go" at line 3 ("return 1"), ".env" at line 1. Do not make them again unless asked.`,
		`The user restored checkpoint 4, which changed "old.go".`, `The user changed "odd\n- name" by hand, unless a background job did.`)
	turn("a")
	turn("b")

	tree = "cart.go,other.go"
	n.Redone(1, Hunk{Path: "cart.go", Line: 3})
	turn("b", `The user put back your undone changes in "cart.go" at line 3.`, `The user changed "other.go" by hand, unless a background job did.`)
	turn("a", `The user put back your undone changes in "cart.go" at line 3.`, `The user or another agent changed "other.go".`)

	n.Take(ctx, s, "a") // This turn is interrupted, and reports no end.
	n.Saved(1, "/shop/mine.go")
	n.Saved(1, "/shop/mine.go")
	turn("a", `The user changed "mine.go" by hand, unless a background job did.`)
	turn("a")

	for i := range 2000 {
		if i%20 == 0 {
			n.Restored(1, "6", nil, []string{fmt.Sprint(i)})
		}
	}
	if note := n.Take(ctx, s, "a"); strings.Count(note, "\n") != maxLines+2 || !strings.Contains(note, "94 earlier steps left out") {
		t.Errorf("a long note reads:\n%s", note)
	}
}

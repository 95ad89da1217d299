package screen

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func awaitOverview(t *testing.T, w *harness.Window, what string, holds func(api.Overview) bool) {
	t.Helper()
	harness.Await(t, what, func() error {
		heard := w.Heard("thole/overview")
		if len(heard) > 0 && holds(harness.Decode[api.Overview](t, heard[len(heard)-1])) {
			return nil
		}
		return fmt.Errorf("the overviews were %v", heard[max(len(heard)-1, 0):])
	})
}

func TestTheOverviewFollowsSessions(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{"a.txt": "one\ntwo\n", "Procfile": "web: cat\n"})
	w := shop.Window()
	awaitOverview(t, w, "an empty overview", func(o api.Overview) bool { return len(o.Projects) == 0 })
	first, second := shop.Thole("new"), shop.Thole("new")
	shop.Thole("trust", "set", "shop", "trusted")
	for i, pane := range []string{second, first} {
		shop.Thole("send", pane, "thole notify --event needs-input")
		awaitOverview(t, w, "attention", func(o api.Overview) bool { return len(o.Attention) == i+1 })
	}
	awaitOverview(t, w, "the longest wait first", func(o api.Overview) bool {
		s := o.Projects[0].Sessions[0]
		return fmt.Sprint(o.Attention[0].Pane) == second && o.Projects[0].Trusted && s.State == api.PaneAttention && len(s.Tabs) == 2 && s.Lines == nil
	})

	lines := func(want api.ChangedLines) func(api.Overview) bool {
		return func(o api.Overview) bool {
			s := o.Projects[0].Sessions[0]
			return s.Lines != nil && *s.Lines == want && len(s.Servers) == 1
		}
	}
	w.Request("thole/overview/refresh", args{})
	awaitOverview(t, w, "the details", lines(api.ChangedLines{}))
	w.Request("thole/overview/refresh", args{"path": shop.Write("a.txt", "one\n2\n3\n")})
	awaitOverview(t, w, "a saved file", lines(api.ChangedLines{Files: 1, Added: 2, Removed: 1}))
	shop.Thole("send", first, "echo new >b.txt; exit")
	awaitOverview(t, w, "a pane's work", lines(api.ChangedLines{Files: 2, Added: 3, Removed: 1}))
}

func TestTellingTheAgent(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{"web/app.js": ""})
	w := shop.Window()
	tell := func(kind api.TellKind, remarks ...api.Remark) api.Told {
		return harness.Decode[api.Told](t, w.Request("thole/agent/tell", api.TellParams{Target: api.Target{Session: shop.Dir}, Kind: kind, Remarks: remarks}))
	}
	selection := api.Remark{Path: shop.Path("web/app.js"), StartLine: 41, EndLine: 43}

	shop.Thole("new") // A shell would run the message as a command.
	if told := tell(api.TellReference, selection, api.Remark{Path: shop.Path("!odd")}); told != (api.Told{Text: `web/app.js:41-43 "!odd" `}) {
		t.Errorf("with no agent: %+v", told)
	}
	if told := tell(api.TellDiagnostics, api.Remark{Path: selection.Path, StartLine: 2, Text: "two\nlines \x1b[2J"}); told.Text != `The editor reports: web/app.js:2 "two lines \x1b[2J" ` {
		t.Errorf("diagnostics read %q", told.Text)
	}

	pane := shop.In("web").Thole("new", "--", h.Write("bin/claude", "#!/bin/sh\nprintf '\\033[?2004hready\\n'; cat >"+h.Path("heard")+"; exit\n"))
	shop.Thole("wait", pane, "--text", "ready")
	if told := tell(api.TellReference, selection); fmt.Sprint(told.Pane) != pane {
		t.Fatalf("with an agent: %+v", told)
	}
	selection.Text = "Too long.\nSplit it."
	if told := tell(api.TellReview, selection); told.Waits != api.ObstacleDraft {
		t.Fatalf("behind the reference: %+v", told)
	}
	shop.Thole("send-key", pane, "enter")
	harness.Until(t, "the review to be submitted", func() bool { return strings.HasSuffix(h.Read("heard"), "Split it.\x1b[201~\n") })
	harness.Contains(t, h.Read("heard"), "app.js:41-43 \x1b[201~\n\x1b[200~I have reviewed", "\n1. app.js:41-43\n   Too long.\n   Split it.")
}

func TestAnAgentWithoutAPromptIsToldNothing(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", nil)
	w, shell := shop.Window(), shop.Thole("new")
	review := func() api.Told {
		return harness.Decode[api.Told](t, w.Request("thole/agent/tell", api.TellParams{Target: api.Target{Session: shop.Dir},
			Kind: api.TellReview, Remarks: []api.Remark{{Path: shop.Path("a.txt"), Text: "Do not call `make clean` here."}}}))
	}
	shop.Thole("send", shell, h.Write("bin/claude", "#!/bin/sh\necho working; read -r _; printf '\\033[?2004hlistening\\n'; cat; exit\n"))
	shop.Thole("wait", shell, "--text", "working")
	if told := review(); told.Pane != 0 {
		t.Fatalf("the review was typed where the shell would get it: %+v", told)
	}
	shop.Thole("send-key", shell, "enter")
	shop.Thole("wait", shell, "--text", "listening")
	if told := review(); fmt.Sprint(told.Pane) != shell {
		t.Errorf("at its prompt: %+v", told)
	}
}

func TestOpeningADirectory(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{"web/app.js": ""})
	h = h.With("VISUAL=" + h.Write("bin/edit", "#!/bin/sh\necho \"$* in $PWD\"\n") + " --new --wait")
	if out := h.Thole("shop/web"); out != "--new . in "+shop.Dir {
		t.Errorf("the editor was run as %q", out)
	}
	harness.Contains(t, h.Fails(2, "nowhere"), "no verb or directory")
	w := shop.Window()
	harness.Contains(t, h.In("shop").Thole(), "shop is open in Scripted")
	if !slices.ContainsFunc(w.Heard("thole/focus"), func(p string) bool { return strings.Contains(p, shop.Dir) }) {
		t.Error("the window was not asked to come forward")
	}
}

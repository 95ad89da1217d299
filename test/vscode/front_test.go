package vscode_test

import (
	"os"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

func whatIsInFront(d driver) {
	d.t.Cleanup(func() { harness.Must(d.t, os.RemoveAll(d.app.Path("front"))) })
	d.app.Write("front/cart.ts", "export class Cart {\n  get total() {\n    return 1;\n  }\n  add = () => {\n    return 2;\n  };\n}\n")
	d.app.Write("front/guide.md", "# Guide\n")
	inFront := func(what string) {
		d.agent.AwaitScreen(what, func(s api.Screen) bool { return strings.HasPrefix(s.InFront, what) })
	}
	d.OpenFile("front/cart.ts")
	for line, name := range map[int]string{3: "total", 6: "add"} {
		d.GoTo(line, 5)
		d.agent.AwaitFile(name, func(f api.File) bool { return f.Symbol != nil && strings.HasSuffix(f.Symbol.Name, name) })
	}
	equal(d.t, "what is in front of a file", d.agent.Info().Screen.InFront, "")
	d.Press(input.ControlLeft, input.AltLeft, input.KeyN)
	inFront("an untitled buffer")
	d.OpenFile("front/guide.md")
	d.Await(vscode.Code, "Guide")
	d.Press(input.ControlLeft, input.ShiftLeft, input.KeyV)
	inFront("a preview")
}

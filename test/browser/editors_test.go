package browser_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"thole/test/browser/suite"
	"thole/test/harness"
)

// TestEditors checks in each editor's own state what the suite leaves out: appending, clearing, and texts that are
// longer than the editor draws.
func TestEditors(t *testing.T) {
	const code = "if (a) {\n    say(\"你好 😀\", [1,\n2]);\n\n\tdone('"
	var long strings.Builder
	for i := range 400 {
		fmt.Fprintf(&long, "  step(%d);\n", i%150)
	}
	coding := []string{code, long.String() + "end(", "x = " + strings.Repeat("[1, 2], ", 2000) + "0"}
	prose := []string{"Hello \"team\",\n你好 😀\nThanks a lot", "https://example.com/a"}
	editors := map[string][]string{
		"monaco": coding, "monaco-textarea": coding, "ace": coding, "codemirror5": coding, "codemirror6": coding,
		"tinymce": prose, "prosemirror": prose, "lexical": prose, "quill": prose,
	}
	shop := newShop(t)
	var names []string
	for name := range editors {
		names = append(names, name)
	}
	site := suite.Bundle(shop, names...).Serve(t)
	shop.Thole("consent", "grant", "browser")
	agent := shop.Agent()
	for name, texts := range editors {
		t.Log(name)
		agent.Call("browser_navigate", args{"url": site.URL + "/" + name})
		agent.Call("browser_wait_for", args{"text": map[bool]string{true: "return 1", false: "See you soon"}[texts[0] == code]})
		page := agent.Call("browser_snapshot", nil)
		field := regexp.MustCompile(`\[(e\d+)\].* value="(function old\(\) \{\\n  return 1;\\n\}|Dear all,\\nSee you soon)"`).FindStringSubmatch(page)
		if field == nil || strings.Count(page, "return 1")+strings.Count(page, "See you soon") != 1 {
			t.Fatalf("the text of %s is not in its outline once:\n%s", name, page)
		}
		typeAndCheck := func(text string, appending bool, want string) {
			answer := agent.Call("browser_type", args{"ref": field[1], "text": text, "append": appending})
			harness.Lacks(t, answer, "reformatted", "other text")
			state, err := site.State(name)
			if err != nil || state != want {
				t.Errorf("%s holds %.200q, want %.200q: %v", name, state, want, err)
			}
		}
		for _, text := range texts {
			typeAndCheck(text, false, text)
			typeAndCheck(" (more)\nlast", true, text+" (more)\nlast")
		}
		typeAndCheck("", false, "")
		agent.Call("browser_click", args{"ref": field[1]})
	}
}

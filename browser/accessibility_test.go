package browser

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// modules holds real applications from npm. `make check` installs them.
const modules = "../test/browser/node_modules"

var controlRoles = strings.Fields("button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox combobox listbox slider spinbutton generic")

type control struct{ role, name string }

// controls returns the page's interactive elements as the outline and as Chromium's accessibility tree have them.
func (a *agent) controls() (ours, chromiums map[proto.DOMBackendNodeID]control) {
	ours, chromiums = map[proto.DOMBackendNodeID]control{}, map[proto.DOMBackendNodeID]control{}
	pattern := regexp.MustCompile(`(\w+)(?: ("(?:[^"\\]|\\.)*"))? \[(e\d+)\]`)
	_, err := a.b.use(a.Context(), a.call, needPage, func(t *turn) error {
		o, err := t.outline(element{}, "")
		if err != nil {
			return err
		}
		tree, err := proto.AccessibilityGetFullAXTree{}.Call(t.client())
		if err != nil {
			return err
		}
		for _, m := range pattern.FindAllStringSubmatch(strings.Join(o.lines, "\n"), -1) {
			if !slices.Contains(controlRoles, m[1]) {
				continue
			}
			el, err := t.resolve(m[3])
			if err != nil {
				return err
			}
			node, err := el.node(t.ctx)
			if err != nil {
				return err
			}
			c := control{role: m[1]}
			_ = json.Unmarshal([]byte(m[2]), &c.name) // It is empty for an element without a name.
			ours[node.BackendNodeID] = c
		}
		// The outline gives a select's options on the select's own line.
		inSelect := map[proto.AccessibilityAXNodeID]bool{}
		for _, node := range tree.Nodes {
			inSelect[node.NodeID] = inSelect[node.ParentID] || node.Role != nil && node.Role.Value.Str() == "MenuListPopup"
			has := func(name proto.AccessibilityAXPropertyName) bool {
				return slices.ContainsFunc(node.Properties, func(p *proto.AccessibilityAXProperty) bool { return p.Name == name })
			}
			if node.Ignored || node.Role == nil || inSelect[node.NodeID] || node.Role.Value.Str() == "generic" && (!has("editable") || !has("focusable")) {
				continue
			}
			// Chromium has a name of its own for the role of a summary, which HTML's mapping leaves open.
			if role := strings.Replace(node.Role.Value.Str(), "DisclosureTriangle", "button", 1); slices.Contains(controlRoles, role) {
				chromiums[node.BackendDOMNodeID] = control{role, strings.Join(strings.Fields(node.Name.Value.Str()), " ")}
			}
		}
		return nil
	})
	if err != nil {
		a.Fatal(err)
	}
	return ours, chromiums
}

func TestRolesAndNamesAgreeWithChromium(t *testing.T) {
	if _, err := os.Stat(modules); err != nil {
		t.Fatalf("run npm ci in test/browser: %v", err)
	}
	for _, app := range []struct {
		name, ready string
		// clicks are patterns of the elements that open more of the application.
		clicks []string
	}{
		{"swagger", "Remove an order", []string{`button "Try it out" \[(e\d+)`}},
		{"jsoneditor", "postcode", []string{`button "Click to open the actions menu[^"]*" \[(e\d+)`}},
		{"easymde", "Release notes", nil},
	} {
		t.Run(app.name, func(t *testing.T) {
			a := newAgent(t)
			a.mux.Handle("/", http.FileServer(http.Dir("testdata")))
			a.mux.Handle("/modules/", http.StripPrefix("/modules", http.FileServer(http.Dir(modules))))
			a.visit("/" + app.name + ".html")
			a.waitFor(app.ready)
			for _, pattern := range app.clicks {
				a.click(do(a, a.b.Snapshot, api.SnapshotParams{Full: true}).match(pattern))
			}
			ours, chromiums := a.controls()
			total, agreed := len(ours), 0
			for id, want := range chromiums {
				if got, ok := ours[id]; got == want {
					agreed++
				} else if t.Logf("the outline has %q for %q", got, want); !ok {
					total++
				}
			}
			for id, got := range ours {
				if _, ok := chromiums[id]; !ok {
					t.Logf("only the outline has %q", got)
				}
			}
			if t.Logf("%d of %d agree", agreed, total); total < 20 || agreed*100 < total*98 {
				t.Fail()
			}
		})
	}
}

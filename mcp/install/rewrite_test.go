package install

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/tailscale/hujson"
)

// roundTrip installs into a file and uninstalls again. It reports false for a file that is refused.
func roundTrip(t *testing.T, edit rewrite, content []byte) (installed, removed []byte, ok bool) {
	t.Helper()
	installed, err := edit(bytes.Clone(content), true)
	if err != nil {
		return nil, nil, false
	}
	if again, err := edit(bytes.Clone(installed), true); err != nil || !bytes.Equal(again, installed) {
		t.Fatalf("a second install made %q of %q: %v", again, installed, err)
	}
	if removed, err = edit(bytes.Clone(installed), false); err != nil {
		t.Fatalf("uninstalling from %q: %v", installed, err)
	}
	return installed, removed, true
}

func FuzzJSONKeepsTheUsersSettings(f *testing.F) {
	f.Add("")
	f.Add("// mine\r\n{\r\n\t\"a\": [1, 2,], /* b */\r\n\t\"servers\": {\"other\": {} // last\r\n\t},\r\n}\r\n")
	f.Add(`{"servers": {"thole": 1 /* old */, "z": null}, "a": "\u00e9"}`)
	edit := editJSON(func(d *document, on bool) { d.set(on, object{"command": "thole"}, "servers", "thole") })
	f.Fuzz(func(t *testing.T, content string) {
		split := func(content []byte) (others object, ours any) {
			others = object{}
			if len(bytes.TrimSpace(content)) > 0 {
				standard, err := hujson.Standardize(bytes.Clone(content))
				if err != nil {
					t.Fatalf("%q: %v", content, err)
				}
				decoder := json.NewDecoder(bytes.NewReader(standard))
				decoder.UseNumber()
				if err := decoder.Decode(&others); err != nil {
					t.Fatalf("%q: %v", content, err)
				}
			}
			servers, _ := others["servers"].(object)
			ours = servers["thole"]
			if delete(servers, "thole"); len(servers) == 0 {
				delete(others, "servers")
			}
			return others, ours
		}
		installed, removed, ok := roundTrip(t, edit, []byte(content))
		if !ok {
			return
		}
		before, _ := split([]byte(content))
		if others, ours := split(installed); ours == nil || !reflect.DeepEqual(others, before) {
			t.Errorf("installed: %q", installed)
		}
		if others, ours := split(removed); ours != nil || !reflect.DeepEqual(others, before) {
			t.Errorf("uninstalled: %q", removed)
		}
	})
}

// The rewrite itself refuses a result whose other settings differ. What it wrote, it must also take out.
func FuzzTOMLCanBeUninstalledFrom(f *testing.F) {
	f.Add("")
	f.Add("model = 'x' # mine\r\n\r\n[mcp_servers.other]\r\nargs = [\r\n  'a', # b\r\n]")
	f.Add("[mcp_servers.\"thole\"]\ncommand = '''\n[old]'''\nenabled = false\n\n# next\n[[list]]\na.b = {c = 1}\n")
	f.Fuzz(func(t *testing.T, content string) {
		_, removed, ok := roundTrip(t, installer{Setup: Setup{Thole: "/bin/thole"}}.rewriteCodex, []byte(content))
		if _, had, _ := splitCodex([]byte(content)); ok && had == nil && !bytes.Equal(bytes.TrimSpace(removed), bytes.TrimSpace([]byte(content))) {
			t.Errorf("uninstalled: %q", removed)
		}
	})
}

// Package layers checks the imports against the layers in docs/architecture.md.
package layers

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"thole/test/harness"
)

var layers = map[string]int{
	"internal": 0, "extensions": 0, "terminal": 1, "browser": 1, "session": 2,
	"editor": 3, "mcp": 3, "server": 4, "cmd": 5, "test": 6,
}

// list returns each package's imports, or with field Deps all that it links.
func list(t *testing.T, field, pattern string) map[string][]string {
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, pattern)
	cmd.Dir = harness.Root()
	out, err := cmd.Output()
	harness.Must(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		packages[fields[0]] = fields[1:]
	}
	return packages
}

func layerOf(t *testing.T, pkg string) int {
	n, ok := layers[strings.Split(pkg, "/")[1]]
	if !ok {
		t.Fatalf("%s is in no layer", pkg)
	}
	return n
}

func standard(pkg string) bool {
	first, _, _ := strings.Cut(pkg, "/")
	return first != "thole" && !strings.Contains(first, ".")
}

func TestImportsRunDownward(t *testing.T) {
	for pkg, imports := range list(t, "Imports", "./...") {
		from := layerOf(t, pkg)
		for _, imported := range imports {
			if !strings.HasPrefix(imported, "thole/") {
				continue
			}
			to := layerOf(t, imported)
			free := from == to && (from == layers["internal"] || from == layers["test"])
			// The subfolders of one feature, such as session/task, may also import each other.
			free = free || strings.Count(pkg, "/") > 2 && path.Dir(pkg) == path.Dir(imported)
			if to >= from && !free && !strings.HasPrefix(imported, pkg+"/") {
				t.Errorf("%s imports %s, which is neither below it nor its own subfolder", pkg, imported)
			}
		}
	}
}

func TestWireTypesNeedOnlyTheStandardLibrary(t *testing.T) {
	for _, dep := range list(t, "Deps", "./internal/api")["thole/internal/api"] {
		if !standard(dep) {
			t.Errorf("internal/api links %s", dep)
		}
	}
}

func TestTheClientIsThin(t *testing.T) {
	allowed := []string{
		"thole/internal/api", "thole/internal/client", "thole/internal/frame", "thole/internal/home", "thole/internal/text",
		"thole/internal/discovery", "thole/internal/environ", "thole/internal/socket", "thole/internal/files",
		"github.com/spf13/cobra", "github.com/spf13/pflag", "github.com/gofrs/flock", "golang.org/x/sys", "golang.org/x/term",
	}
	for _, dep := range list(t, "Deps", "./cmd/thole")["thole/cmd/thole"] {
		if !standard(dep) && !slices.ContainsFunc(allowed, func(a string) bool { return strings.HasPrefix(dep+"/", a+"/") }) {
			t.Errorf("thole links %s, which makes every call slower", dep)
		}
	}
}

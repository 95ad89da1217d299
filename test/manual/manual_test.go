// Package manual holds the README and docs/ to the product: it runs their examples and follows their links.
package manual

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/project"
	"thole/test/harness"
)

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// pages returns the text of each page by its path from the top.
func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob(harness.Root() + "/docs/*.md")
	harness.Must(t, err)
	all := map[string]string{}
	for _, name := range append(names, harness.Root()+"/README.md") {
		content, err := os.ReadFile(name)
		harness.Must(t, err)
		all[strings.TrimPrefix(name, harness.Root()+"/")] = string(content)
	}
	return all
}

// prelude lets an example run unattended. A command that never ends, or that needs an editor, an agent
// or a host, has its own suite; here only its verb and options are checked, as are make's targets.
const prelude = `set -eo pipefail
thole() {
  case " $* " in
  " attach "* | " events "* | " install "* | " uninstall "* | " doctor "* | " host "* | *" --follow "* | *" --watch "* | *" --host "* | *" --agent "* | *" build:"*)
    command thole "$@" --help | grep "^  thole $1" ;;
  *) command thole "$@" ;;
  esac
}
make() { command make --dry-run -C "$ROOT" "$@"; }
`

// newShop makes the project that the examples speak of.
func newShop(t *testing.T) *harness.Home {
	h := harness.New(t)
	h.Write("home/.local/bin/claude", "#!/bin/sh\nexec cat\n")
	shop := h.With("ROOT="+harness.Root(), "PATH="+h.Path("home/.local/bin")+":"+harness.Bin(t)+":"+os.Getenv("PATH")).Repo("shop", map[string]string{
		"auth/login.go": "package auth\n", "report.pdf": "%PDF-1.4\n",
		"listen.js":  `require("http").createServer().listen(process.env.PORT, "127.0.0.1")`,
		"thole.toml": "tasks.test.command = 'true'\ntasks.lint.command = 'false'\nservers.web.command = 'node listen.js'\n",
	})
	shop.Thole("session", "info")
	return shop
}

// scenes prepare what a page's examples take for granted.
var scenes = map[string]func(*harness.Home){
	"docs/sessions.md": func(shop *harness.Home) { shop.Thole("session", "new", "old") },
	"docs/terminals.md": func(shop *harness.Home) {
		shop.Thole("wait", shop.Thole("new", "--", "sh", "-c", "thole notify --event done; cat"), "--for", "attention")
	},
	"docs/tasks.md": func(shop *harness.Home) {
		for range 12 {
			shop.Fails(1, "task", "run", "lint")
		}
	},
	"docs/approvals.md": func(shop *harness.Home) {
		window := shop.Window()
		shop.Agent().Go("session_rename", harness.Args{"name": "new"})
		window.AwaitRequests(1)
	},
}

func TestExamples(t *testing.T) {
	for name, page := range pages(t) {
		blocks := fenced.FindAllStringSubmatch(page, -1)
		if !slices.ContainsFunc(blocks, func(b []string) bool { return b[1] != "" }) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := newShop(t)
			if scene := scenes[name]; scene != nil {
				scene(shop)
			}
			for _, block := range blocks {
				try(shop, block[1], block[2])
			}
		})
	}
}

func try(shop *harness.Home, language, example string) {
	switch {
	case strings.Contains(example, "tar -x"), strings.Contains(example, "[language-server."): // test/packages and test/helix run these.
	case language == "sh":
		shop.MustExec("bash", "-c", prelude+example)
	case language == "toml":
		path := shop.Write(shop.Root+"/example/thole.toml", example)
		_, asProject := project.ReadConfig(filepath.Dir(path))
		if _, asSettings := config.Load(path); asProject != nil && asSettings != nil {
			shop.T.Errorf("%s\nis no thole.toml (%v) and no config.toml (%v)", example, asProject, asSettings)
		}
	case language == "json" && strings.Contains(example, `"worktree"`):
		strict := json.NewDecoder(strings.NewReader(example))
		strict.DisallowUnknownFields()
		harness.Must(shop.T, strict.Decode(&api.Info{}))
	case language == "json":
		harness.Decode[any](shop.T, example)
	case language == "lua":
		shop.MustExec("nvim", "--clean", "-l", shop.Write(shop.Root+"/check.lua", "assert(loadstring(arg[1]))"), example)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	link, heading, noise := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for name, page := range all {
		if !strings.Contains(all["README.md"], "]("+name+")") && name != "README.md" {
			t.Errorf("the README does not lead to %s", name)
		}
		for _, m := range link.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			target := name
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(name), m[1])
			}
			_, err := os.Stat(filepath.Join(harness.Root(), target))
			anchored := m[2] == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), func(h []string) bool {
				return strings.ReplaceAll(strings.ToLower(noise.ReplaceAllString(h[1], "")), " ", "-") == m[2]
			})
			if err != nil || !anchored {
				t.Errorf("%s links to %s", name, m[0][1:])
			}
		}
	}
}

func TestEachVerbIsListedAndHasAnExample(t *testing.T) {
	h, page := harness.New(t), pages(t)["docs/cli.md"]
	var walk func(verb ...string)
	walk = func(verb ...string) {
		help := h.Thole(append(slices.Clone(verb), "--help")...)
		harness.Contains(t, help, "Examples:")
		_, subs, _ := strings.Cut(help, "Available Commands:\n")
		subs, _, _ = strings.Cut(subs, "\n\n")
		for line := range strings.Lines(subs) {
			sub := strings.Fields(line)[0]
			if sub == "help" {
				continue
			}
			if row := "(?m)^\\| [^|]*" + strings.Join(verb, "") + "[^|]*[` ]" + sub + "[` ]"; !regexp.MustCompile(row).MatchString(page) &&
				!strings.Contains(page, "| `"+strings.Join(append(verb, sub), " ")) {
				t.Errorf("docs/cli.md lacks %s %s", verb, sub)
			}
			walk(append(slices.Clone(verb), sub)...)
		}
	}
	walk()
}

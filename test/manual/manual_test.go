// Package manual checks the README and docs/ against the product. It runs their examples, compares the output
// with what they show, and follows their links.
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

// prelude lets an example run unattended. A command that never ends, or that needs an editor, an agent,
// a forge or a host, is tested by its own suite. Here it only prints its usage, which checks its name and options.
// make only checks that its target exists.
const prelude = `set -eo pipefail
thole() {
  case " $* " in
  " attach "* | " dashboard "* | " events "* | " install "* | " uninstall "* | " doctor "* | " host "* | *" --follow "* | *" --watch "* | *" --host "* | *" --agent "* | *" --pr "* | " session feedback "* | *" build:"*)
    local own=()
    for word; do [ "$word" != -- ] || break; own+=("$word"); done # What follows a -- is another program's.
    command thole "${own[@]}" --help | grep "^  thole $1" ;;
  *) command thole "$@" ;;
  esac
}
make() { command make --dry-run -C "$ROOT" "$@"; }
`

// onlyUsage matches the output of an example that the prelude kept from running.
var onlyUsage = regexp.MustCompile(`^\s*thole .*\[flags\]`)

// newShop makes the project that the examples use.
func newShop(t *testing.T) *harness.Home {
	h := harness.New(t)
	h.Write("home/.local/bin/claude", "#!/bin/sh\nexec cat\n")
	shop := h.With("ROOT="+harness.Root(), "PATH="+h.Path("home/.local/bin")+":"+harness.Bin(t)+":"+os.Getenv("PATH")).Repo("shop", map[string]string{
		"auth/login.go": "package auth\n", "report.pdf": "%PDF-1.4\n",
		"listen.js":  `require("http").createServer().listen(process.env.PORT, "127.0.0.1")`,
		"thole.toml": "servers.web.command = 'node listen.js'\n",
		"Makefile":   "# Run the tests\ntest:\n\t@true\n# Check the style\nlint:\n\t@false\n# Ship to production\ndeploy:\n\t@true\n",
	})
	shop.Thole("session", "info")
	return shop
}

// fixLogin makes a session that is two commits ahead of its target.
func fixLogin(shop *harness.Home) {
	session := shop.In(shop.Thole("session", "new", "fix-login"))
	for _, subject := range []string{"Test the login", "Fix the login"} {
		session.MustExec("git", "commit", "--allow-empty", "-m", subject)
	}
}

// scenes prepare what a page's examples take for granted.
var scenes = map[string]func(*harness.Home){
	"docs/cli.md":      fixLogin,
	"docs/sessions.md": fixLogin,
	"docs/terminals.md": func(shop *harness.Home) {
		shop.Thole("wait", shop.Thole("new", "--", "sh", "-c", "thole notify --event done; cat"), "--for", "attention")
	},
	"docs/tasks.md": func(shop *harness.Home) {
		shop.AsAgent().Fails(1, "task", "run", "test")
		shop.Thole("task", "run", "test")
		shop.Fails(2, "task", "run", "lint")
	},
	"docs/approvals.md": func(shop *harness.Home) {
		window := shop.Window()
		shop.Thole("trust", "set", ".", "trusted")
		shop.AsAgent().Start("server", "start", "web")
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
				printed := try(shop, block[1], block[2])
				// A text block right below a command shows what that command prints.
				if _, shown, ok := strings.Cut(page, block[0]+"\n\n```text\n"); ok && !onlyUsage.MatchString(printed) {
					shown, _, _ = strings.Cut(shown, "```")
					checkOutput(t, shown, printed)
				}
			}
		})
	}
}

// varying matches what differs from one run to the next: paths, numbers, a request's id and a shell's prompt.
var varying = regexp.MustCompile(`/home/you[\w/.-]*|\d+|^gfeppc|^\$`)

// checkOutput requires that each line which the manual shows was printed. It skips a listing's header,
// which is printed only on a terminal.
func checkOutput(t *testing.T, shown, printed string) {
	header := regexp.MustCompile(`^[A-Z ]+\n`)
	for line := range strings.Lines(header.ReplaceAllString(shown, "")) {
		parts := varying.Split(strings.TrimSpace(line), -1)
		for i, part := range parts {
			parts[i] = regexp.MustCompile(` +`).ReplaceAllString(regexp.QuoteMeta(part), `[ \t]+`)
		}
		if !regexp.MustCompile(`(?m)^\s*` + strings.Join(parts, `\S+`) + `\s*$`).MatchString(printed) {
			t.Errorf("the manual shows %q, but the example printed:\n%s", line, printed)
		}
	}
}

// try runs or parses an example. For a shell example, it returns what that printed.
func try(shop *harness.Home, language, example string) string {
	switch {
	case strings.Contains(example, "tar -x"), strings.Contains(example, "[language-server."): // test/packages and test/helix run these.
	case language == "sh":
		return shop.MustExec("bash", "-c", prelude+"exec 2>&1\n"+example)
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
	return ""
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
	h.EachVerb(func(verb []string, help string) {
		harness.Contains(t, help, "Examples:")
		if len(verb) == 0 {
			return
		}
		last := len(verb) - 1
		row := "(?m)^\\| [^|]*" + strings.Join(verb[:last], "") + "[^|]*[` ]" + verb[last] + "[` ]"
		if !regexp.MustCompile(row).MatchString(page) && !strings.Contains(page, "| `"+strings.Join(verb, " ")) {
			t.Errorf("docs/cli.md lacks %s", verb)
		}
	})
}

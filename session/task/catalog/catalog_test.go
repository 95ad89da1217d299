package catalog

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"thole/internal/project"
)

// write unpacks a txtar archive into a new folder, each file as save would store it.
func write(t testing.TB, archive string, save func(string) string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, f.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		mode := os.FileMode(0o644)
		if strings.HasPrefix(string(f.Data), "#!") {
			mode = 0o755
		}
		if err := os.WriteFile(path, []byte(save(string(f.Data))), mode); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func asIs(s string) string { return s }

func read(t testing.TB, archive string) *Catalog {
	return Read(write(t, archive, asIs), &project.Reader{})
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func rows(c *Catalog) (all []string) {
	for _, t := range c.Tasks {
		all = append(all, strings.TrimSpace(t.Name+" | "+t.Description))
	}
	for _, p := range c.Problems {
		all = append(all, p.String())
	}
	return all
}

func output(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LC_ALL=C"}
	out, err := cmd.Output()
	if len(out) == 0 {
		t.Fatalf("%v: %v", argv, err)
	}
	return string(out)
}

// Each fixture's comment is the listing that it should give.
func TestEachSourceReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, source := range []string{"make", "just", "task", "vscode", "mixed", "apps"} {
		archive := fixture(t, source)
		want := strings.Split(strings.TrimSpace(string(txtar.Parse([]byte(archive)).Comment)), "\n")
		for way, save := range map[string]func(string) string{
			"clean":           asIs,
			"crlf":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
			"bom":             func(s string) string { return "\uFEFF" + s },
			"no last newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
			"blank lines":     func(s string) string { return "\n\n" + s + "\n  \n" },
			"trailing spaces": func(s string) string { return regexp.MustCompile(`([^\\])\n`).ReplaceAllString(s, "$1 \n") },
		} {
			if diff := cmp.Diff(want, rows(Read(write(t, archive, save), &project.Reader{}))); diff != "" {
				t.Errorf("%s, %s:\n%s", source, way, diff)
			}
		}
	}
}

func TestAMakefileNeedNotBeUTF8(t *testing.T) {
	if got := rows(read(t, "-- Makefile --\nmenu: ## Caf\xe9\n")); !slices.Equal(got, []string{"menu | Caf\uFFFD"}) {
		t.Errorf("got %q", got)
	}
}

func TestListsAgreeWithTheRunners(t *testing.T) {
	for source, theirs := range map[string]func(dir string) []string{
		"make": func(dir string) (names []string) {
			_, files, _ := strings.Cut(output(t, dir, "make", "-npRrq"), "\n# Files\n")
			for _, m := range regexp.MustCompile(`\n\n(?:#.*\n.*=.*\n)*([^#.\s][^:]*):`).FindAllStringSubmatch("\n"+files, -1) {
				names = append(names, m[1])
			}
			return names
		},
		"just": func(dir string) []string { return strings.Fields(output(t, dir, "just", "--summary")) },
		"task": func(dir string) (names []string) {
			var list struct{ Tasks []struct{ Task string } }
			if err := json.Unmarshal([]byte(output(t, dir, "task", "--list-all", "--json")), &list); err != nil {
				t.Fatal(err)
			}
			for _, task := range list.Tasks {
				names = append(names, task.Task)
			}
			return names
		},
	} {
		c := read(t, fixture(t, source))
		if _, err := os.Stat(filepath.Join(c.disk.root, "x")); err == nil {
			t.Errorf("%s: listing ran the project's code", source)
		}
		ours := strings.Split(names(c.Tasks), ", ")
		if diff := cmp.Diff(slices.Compact(slices.Sorted(slices.Values(theirs(c.disk.root)))), slices.Sorted(slices.Values(ours))); diff != "" {
			t.Errorf("%s (-theirs +ours):\n%s", source, diff)
		}
	}
}

func TestABrokenSourceNamesItsLineAndHidesNoOther(t *testing.T) {
	for broken, want := range map[string]string{
		"-- Makefile --\nall:\n    echo spaces\n":                                 "Makefile:2: missing separator",
		"-- Makefile --\n\nifdef A\nall:\n":                                       "Makefile:2: this conditional has no endif",
		"-- Makefile --\ninclude a.mk\n-- a.mk --\n\n\ndefine A\n":                "a.mk:3: this define has no endef",
		"-- Makefile --\ninclude Makefile\n":                                      "Makefile:1: this line expands or includes too much",
		"-- Makefile --\nA := aaaaaaaa\n" + strings.Repeat("A := $A$A$A$A\n", 40): "Makefile:",
		"-- Makefile --\nf = $(call f)$(call f)\n$(call f):\n":                    "Makefile:2: this line expands",
		"-- Makefile --\ninclude /dev/zero\n":                                     "Makefile:1: an included file cannot be read",
		"-- justfile --\na:\n  true\n\nb := 'open\n":                              "justfile:4: a quote or a bracket",
		"-- justfile --\na:\n  true\nwhat is this\n":                              "justfile:3: this is not a recipe",
		"-- justfile --\n\nmod self 'justfile'\n":                                 "justfile:2: the module self contains itself",
		"-- Taskfile.yml --\nversion: 3\ntasks:\n\ta: b\n":                        "Taskfile.yml:3: ",
		"-- Taskfile.yml --\nversion: 3\ntasks: [a]\n":                            "Taskfile.yml:2: ",
		"-- Taskfile.yml --\nincludes:\n  a: .\n":                                 "Taskfile.yml:2: the Taskfile included as a includes itself",
		"-- .vscode/tasks.json --\n{\n\"tasks\": [\n{ oops }]}":                   ".vscode/tasks.json:3: ",
		"-- .vscode/tasks.json --\n{\"tasks\": [{},\n{\"label\": 1}]}":            ".vscode/tasks.json:2: label cannot be a JSON number",
		"-- mise.toml --\n[tasks]\na = oops\n":                                    "mise.toml:2: ",
		"-- mise.toml --\n[task_config]\nincludes = ['git::x']\n":                 "mise.toml: an included task file is remote",
		"-- api/pyproject.toml --\n[tool.poe]\ntasks = 1\n":                       "api/pyproject.toml:2: ",
		"-- web/package.json --\n{\n,}":                                           "web/package.json:2: not valid JSON",
		"-- package.json --\n{\n\"scripts\": {,}}":                                "package.json:2: not valid JSON",
	} {
		c := read(t, broken+"\n-- thole.toml --\n[tasks.fine]\ncommand = 'true'\n")
		if _, err := c.Find("fine"); err != nil || len(c.Problems) == 0 || !strings.HasPrefix(c.Problems[0].String(), want) {
			t.Errorf("%.70q: %v; problems %v, want %s…", broken, err, c.Problems, want)
		}
	}
}

func TestFindNeverGuessesAndSearchForgives(t *testing.T) {
	c := read(t, fixture(t, "mixed"))
	for name, want := range map[string]string{
		"make:test": "make:test", "npm:lint": "lint", "@shop/web#build": "apps/web#build",
		"test":  `several tasks are called "test"; name one of npm:test, make:test`,
		"lnit":  `no task is called "lnit"; did you mean lint?`,
		"zzzzz": `no task is called "zzzzz"; list the tasks to see their names`,
	} {
		task, err := c.Find(name)
		if got := fmt.Sprint(err); err != nil && got != want || err == nil && task.Name != want {
			t.Errorf("Find(%q) = %v, %v; want %s", name, task, err, want)
		}
	}
	for query, want := range map[string]string{
		"TEST": "npm:test, make:test", "tset": "npm:test, make:test", "web build": "apps/web#build",
		"pending": "migrate", "mgrt": "migrate", "eslint": "lint", "make test": "make:test", "nothing": "",
	} {
		if got := names(c.Search(query)); got != want {
			t.Errorf("Search(%q) = %s, want %s", query, got, want)
		}
	}
}

func TestATaskRunsAsItsRunnerWould(t *testing.T) {
	c := read(t, fixture(t, "apps"))
	for run, want := range map[string]string{
		"b -v":                 "mise run build -- -v",
		"setup":                "mise run setup",
		"go:build -v":          "go build -v ./...",
		"go:test -run X":       "go test ./... -run X",
		"go:test ./api/... -v": "go test ./api/... -v",
		"api#check -x":         "uv run poe check -x",
		"api#docs:serve":       "hatch run docs:serve",
		"web#test -u":          "npm run test -- -u",
		"shop-web#test":        "npm run test",
		"up-eu":                "make up-eu",
		"_tidy":                "just _tidy",
		"api#html":             "make html",
		"api#_inner":           "make _inner",
		"up":                   "no task",
		"-f":                   "no task",
		"up-A=1":               "no task",
	} {
		words := strings.Fields(run)
		got := "no task"
		if task, err := c.Find(words[0]); err == nil {
			got = task.Command(words[1:])
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", run, got, want)
		}
	}
	if _, err := read(t, "-- Makefile --\n%:\n\t@:\n").Find("tset"); err == nil {
		t.Error("a rule that matches every name made a task of a typo")
	}
}

func TestVSCodeTasksRunWithWhatTheyDependOn(t *testing.T) {
	dir := filepath.Join(write(t, strings.ReplaceAll(fixture(t, "vscode"), "-- .vscode", "-- it's $(a) b/.vscode"), asIs), "it's $(a) b")
	c := Read(dir, &project.Reader{})
	for name, want := range map[string]string{
		"words":   "[two words][" + dir + "][" + dir + "/x][$HOME][a;b]",
		"process": "[$HOME][" + dir + "][a;b]",
		"all":     "one\ntwo hello " + dir + "/.vscode\n[a;b]",
	} {
		task, err := c.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := output(t, dir, task.Argv([]string{"a;b"})...); got != want {
			t.Errorf("%s printed %q, want %q", name, got, want)
		}
	}
	if task, _ := c.Find("bundle"); task.Unrunnable != "" || !strings.Contains(task.Command(nil), "npm run build) &") {
		t.Errorf("a task that needs npm scripts side by side: %+v", task)
	}
	if task, _ := c.Find("current file"); !strings.Contains(task.Unrunnable, "${file}") {
		t.Errorf("a task that needs the editor: %+v", task)
	}
}

func TestArgumentsReachACommandThatEndsInAComment(t *testing.T) {
	for script, want := range map[string]string{
		"echo a # it's the last\n\n# and takes \"$@\"\n": "a --dry-run\n",
		"# first\necho 'a # b' \"c # d\" e#f \\#g;":      "a # b c # d e#f #g --dry-run\n",
		`echo "$@" z # placed`:                           "--dry-run z\n",
	} {
		if got := output(t, t.TempDir(), shell("sh", script, []string{"--dry-run"})...); got != want {
			t.Errorf("%q printed %q, want %q", script, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	files := []string{"Makefile", "justfile", "Taskfile.yml", vscodeFile, "mise.toml", "pyproject.toml"}
	for i, source := range []string{"make", "just", "task", "vscode"} {
		f.Add(uint8(i), string(txtar.Parse([]byte(fixture(f, source))).Files[0].Data))
	}
	f.Add(uint8(4), "[tasks.a]\nrun = [{task = 'b'}, 'echo $X']\ndepends = ['b*']\n[tasks]\nb = 'mise a'\n")
	f.Add(uint8(5), "[tool.poe.tasks]\na = ['b']\nb = 'poe a'\n[tool.hatch.envs.x.scripts]\na = 'b'\n")
	f.Fuzz(func(t *testing.T, file uint8, content string) {
		c := Read(write(t, "-- "+files[int(file)%len(files)]+" --\n", func(string) string { return content }), &project.Reader{})
		for _, task := range c.Tasks {
			if found, err := c.Find(task.Name); found != task {
				t.Errorf("%q is listed and cannot be found: %v", task.Name, err)
			}
			if _, err := c.Risk(task, []string{"a"}, defaultWords); err != nil || task.Command(nil) == "" && task.Source != sourceVSCode {
				t.Errorf("%q: %v", task.Name, err)
			}
		}
	})
}

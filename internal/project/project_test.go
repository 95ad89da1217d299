package project

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type fileSet map[string]string

func (f fileSet) write(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (f fileSet) dir(t *testing.T) string { return f.write(t, t.TempDir()) }

// savings returns a text as different editors save it.
func savings(clean string) map[string]string {
	utf16 := "\xff\xfe"
	for _, r := range clean {
		utf16 += string([]byte{byte(r), byte(r >> 8)})
	}
	return map[string]string{
		"clean": clean, "crlf": strings.ReplaceAll(clean, "\n", "\r\n"), "bom": "\uFEFF" + clean,
		"blank lines": "\n\n" + clean + "\n \n", "no last newline": strings.TrimSuffix(clean, "\n"), "utf-16": utf16,
	}
}

func TestConfigReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := Config{
		Worktree: Worktree{Copy: []string{"certs/"}, Setup: "make\nmake seed\n"},
		Servers: map[string]Server{"café": {
			Command: "serve", Cwd: "web", Autostart: true, Watch: []string{"config/**"},
			Env: map[string]string{"SELF": "${servers.café.port}"},
		}},
		Tasks: map[string]Task{"migrate": {Command: "./migrate", Description: "Déjà vu", Confirm: true}},
	}
	for name, source := range savings(`# settings
[worktree]
copy = ["certs/"]
setup = """
make
make seed
"""
[servers."café"]
command = "serve"
cwd = "web"
env = { SELF = "${servers.café.port}" }
autostart = true
watch = ["config/**"]
[tasks.migrate]
command = "./migrate"
description = "Déjà vu"
confirm = true
`) {
		got, err := ReadConfig(fileSet{ConfigFile: source}.dir(t))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for source, want := range map[string]string{
		"[servers.web]\ncommand = \"x\"\nautostrat = true":                  "thole.toml:3: unknown key servers.web.autostrat; a server takes",
		"\n[server.web]\ncommand = \"x\"":                                   "thole.toml:2: unknown key server.web; the tables are",
		"[servers.web]\ncommand = \"x\nb = 1":                               "thole.toml:2: ",
		"[servers.web]\ncommand = \"x\"\nautostart = \"yes\"":               "thole.toml:3: servers.web.autostart takes true or false, not this string",
		"[worktree]\nsetup =\u00a0'x'":                                      "thole.toml:2: U+00A0 can stand only inside quotes",
		"[worktree]\nsetup = “x”":                                           "thole.toml:2: U+201C '“' can stand only inside quotes",
		"[worktree]\ncopy = \".env\"":                                       "thole.toml:2: worktree.copy takes a list",
		"[worktree]\n\ncopy = [\"../../.ssh/*\"]":                           "thole.toml:3: worktree.copy has",
		"[servers.a]\ncommand = \"x\"\n[servers.b]\ncwd = \"b\"":            "thole.toml:3: servers.b needs a command",
		"[servers.a]\ncommand = \"x\"\ncwd = \"../b\"":                      "thole.toml:3: servers.a.cwd must be a relative path",
		"[servers.a]\ncommand = \"x\"\nwatch = [\"[\"]":                     "thole.toml:3: servers.a.watch has",
		"[servers.a]\ncommand = \"x\"\nenv = { B = \"${servers.b.port}\" }": "thole.toml:3: servers.a.env.B has ${servers.b.port}; write ${servers.NAME.port} with one of: a",
		"[tasks.a]\ncommand = \"x\"\n[tasks.a]":                             "thole.toml:3: ",
		"[tasks.\"a\\u001b\"]":                                              `thole.toml:1: tasks.a\x1b needs a name`,
		"[tasks.a]\ndescription = \"caf\xe9\"":                              "thole.toml:2: the text is not UTF-8",
		strings.Repeat("#", MaxFile+1):                                      "thole.toml: larger than 4 MiB",
	} {
		config, err := ReadConfig(fileSet{ConfigFile: source}.dir(t))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s…", source, err, want)
		}
		if diff := cmp.Diff(Config{Unknown: true}, config); diff != "" {
			t.Errorf("%.60q left something in force:\n%s", source, diff)
		}
	}
}

func TestANamedPipeIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, ConfigFile), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadConfig(dir); err == nil || err.Error() != "thole.toml: not a regular file" {
		t.Errorf("got %v", err)
	}
}

func TestTheLastGoodVersionStaysInForce(t *testing.T) {
	var reader Reader
	dir := fileSet{ConfigFile: "[tasks.a]\ncommand = \"one\""}.dir(t)
	if _, err := reader.Config(dir); err != nil {
		t.Fatal(err)
	}
	fileSet{ConfigFile: "[tasks.a"}.write(t, dir)
	if config, err := reader.Config(dir); err == nil || config.Tasks["a"].Command != "one" || config.Unknown {
		t.Errorf("got %+v, %v", config, err)
	}
	reader.Forget(dir)
	if config, _ := reader.Config(dir); !config.Unknown {
		t.Errorf("after Forget: %+v", config)
	}
}

func TestSetupDefaultsToTheLockfilesInstall(t *testing.T) {
	for _, c := range []struct {
		files fileSet
		want  string
	}{
		{fileSet{"package.json": "{}"}, ""},
		{fileSet{"package.json": `{"devDependencies": {"vite": "7"}}`}, "npm install --no-package-lock"},
		{fileSet{"package-lock.json": ""}, "npm ci"},
		{fileSet{"package-lock.json": "", "pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "npm ci"},
		{fileSet{"package-lock.json": "", "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile"},
		{fileSet{"package-lock.json": "", "yarn.lock": "", "package.json": `{"packageManager": "npm@10.0.0"}`}, "npm ci"},
		{fileSet{"yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable"},
		{fileSet{"bun.lock": "", "uv.lock": ""}, "bun install --frozen-lockfile && uv sync --frozen"},
		{fileSet{"package-lock.json": "", ConfigFile: "[tasks.a]"}, "npm ci"},
		{fileSet{"package-lock.json": "", ConfigFile: "[worktree]\nsetup = \"\""}, ""},
	} {
		config, err := ReadConfig(c.files.dir(t))
		if diff := cmp.Diff(Worktree{Copy: []string{".env*"}, Setup: c.want}, config.Worktree); err != nil || diff != "" {
			t.Errorf("%v: %v\n%s", c.files, err, diff)
		}
	}
}

func TestWorkspaces(t *testing.T) {
	for manager, root := range map[PackageManager]fileSet{
		NPM:  {"package.json": `{"workspaces": ["./apps/*/", "libs/**", "!libs/old", "../*"]}`},
		Yarn: {"package.json": `{"packageManager": "yarn@4.1.0", "workspaces": {"packages": ["apps/*", "libs/*/*"]}}`},
		PNPM: {"package.json": `{}`, "pnpm-workspace.yaml": "packages:\r\n  - apps/*\r\n  - 'libs/**'\r\n  - '!**/old/**'\r\n"},
	} {
		got := ReadPackages(root.write(t, fileSet{
			"apps/web/package.json":                 "\uFEFF" + `{"name": "@shop/web", "scripts": {"dev": "vite", "//": "note", "-x": "y", "odd": 1}}`,
			"apps/broken/package.json":              "{\n\"name\": \"x\",\n}",
			"apps/README.md":                        "",
			"libs/ui/kit/package.json":              `{"name": "kit"}`,
			"libs/old/package.json":                 `{"name": "old"}`,
			"libs/ui/node_modules/dep/package.json": `{"name": "dep"}`,
		}.dir(t)))
		want := []Package{
			{Dir: ".", Scripts: map[string]string{}},
			{Name: "@shop/web", Dir: "apps/web", Scripts: map[string]string{"dev": "vite"}},
			{Name: "kit", Dir: "libs/ui/kit", Scripts: map[string]string{}},
		}
		if diff := cmp.Diff(want, got.All); diff != "" || got.Manager != manager {
			t.Errorf("%s: manager %s\n%s", manager, got.Manager, diff)
		}
		if len(got.Mistakes) != 1 || !strings.HasPrefix(got.Mistakes[0].Error(), "apps/broken/package.json:3: not valid JSON") {
			t.Errorf("%s: mistakes %v", manager, got.Mistakes)
		}
		if dirs := strings.Join(got.Dirs, " "); !strings.HasPrefix(dirs, ". apps apps/broken apps/web libs ") || strings.Contains(dirs, "node_modules") {
			t.Errorf("%s: dirs %s", manager, dirs)
		}
	}
}

func FuzzParseConfig(f *testing.F) {
	f.Add("[servers.web]\ncommand = \"x ${servers.web.port}\"\nenv = { A = 'b' }\nwatch = ['a/**']\n[tasks]\nt.cwd = 'é'\n")
	f.Fuzz(func(t *testing.T, source string) {
		if err := parseConfig(source, &Config{}); err != nil && strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("the message is not one plain line: %q", err)
		}
	})
}

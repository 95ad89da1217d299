package project

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAProcfileReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := map[string]Server{"web": {Command: "node server.js --url a:b"}, "café": {Command: "brew é"}}
	for name, source := range savings("web: node server.js --url a:b \n# comment\nrelease: ./migrate\n  café :brew é\n") {
		got := new(Reader).Servers(fileSet{"Procfile": source, "package.json": `{"scripts": {"dev": "x"}}`}.dir(t))
		if diff := cmp.Diff(want, got.ByName); diff != "" || got.Mistakes != nil {
			t.Errorf("%s: %v\n%s", name, got.Mistakes, diff)
		}
	}
}

func TestABadProcfileLineHidesNoOther(t *testing.T) {
	got := new(Reader).Servers(fileSet{"Procfile.dev": "web: one\nnode x.js\nweb: two\n", "Procfile": "prod: x"}.dir(t))
	want := "[Procfile.dev:2: write each line as NAME: COMMAND Procfile.dev:3: web is defined twice; the first stays in force]"
	if diff := cmp.Diff(map[string]Server{"web": {Command: "one"}}, got.ByName); diff != "" || fmt.Sprint(got.Mistakes) != want {
		t.Errorf("%v\n%s", got.Mistakes, diff)
	}
}

func TestDevScriptsAreServers(t *testing.T) {
	want := map[string]Server{
		"dev":       {Command: "npm run dev", Cwd: "."},
		"web":       {Command: "npm run dev -- --port $PORT", Cwd: "apps/web"},
		"./apps/ui": {Command: "npm run dev", Cwd: "apps/ui"},
		"./libs/ui": {Command: "npm run dev", Cwd: "libs/ui"},
	}
	for name, root := range savings("{\n\"name\": \"café\",\n\"workspaces\": [\"*/*\"],\n\"scripts\": {\"dev\": \"turbo dev\"}\n}\n") {
		got := new(Reader).Servers(fileSet{
			"package.json":           root,
			ConfigFile:               "[tasks.lint]\ncommand = 'x'",
			"apps/web/package.json":  `{"scripts": {"dev": "vite --host"}}`,
			"apps/ui/package.json":   `{"scripts": {"dev": "vite --port 3000"}}`,
			"libs/ui/package.json":   `{"scripts": {"dev": "vite build --watch"}}`,
			"libs/core/package.json": `{"scripts": {"test": "x"}}`,
		}.dir(t))
		if diff := cmp.Diff(want, got.ByName); diff != "" || got.Mistakes != nil {
			t.Errorf("%s: %v\n%s", name, got.Mistakes, diff)
		}
	}
}

func TestNothingStandsInForABrokenConfig(t *testing.T) {
	got := new(Reader).Servers(fileSet{ConfigFile: "[servers", "Procfile": "web: x"}.dir(t))
	if len(got.ByName) != 0 || len(got.Mistakes) != 1 {
		t.Errorf("got %+v", got)
	}
}

func FuzzServers(f *testing.F) {
	names := []string{"Procfile", manifestFile, pnpmWorkspaceFile}
	f.Add(uint8(0), "\uFEFFweb: npm start\r\n# a note\nweb: again\nrelease: x\nwrong")
	f.Add(uint8(1), `{"packageManager": "pnpm@9", "workspaces": {"packages": ["a*", "!b"]}, "scripts": {"dev": "vite --open"}}`)
	f.Add(uint8(2), "packages:\n  - 'app/**'\n  - '../*'\n")
	f.Fuzz(func(t *testing.T, file uint8, content string) {
		project := fileSet{manifestFile: "{}", "app/" + manifestFile: `{"scripts": {"dev": "x"}}`}
		project[names[int(file)%len(names)]] = content
		for name, server := range (&Reader{}).Servers(project.dir(t)).ByName {
			if name == "" || server.Command == "" || !filepath.IsLocal("./"+server.Cwd) {
				t.Errorf("the server %q is %+v", name, server)
			}
		}
	})
}

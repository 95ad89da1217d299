package project

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAProcfileReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := map[string]Server{"web": {Command: "node server.js --url a:b", EnvFile: ".env"}, "café": {Command: "brew é", EnvFile: ".env"}}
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
	if diff := cmp.Diff(map[string]Server{"web": {Command: "one", EnvFile: ".env"}}, got.ByName); diff != "" || fmt.Sprint(got.Mistakes) != want {
		t.Errorf("%v\n%s", got.Mistakes, diff)
	}
}

func TestDevScriptsAreServers(t *testing.T) {
	want := map[string]Server{
		"web":       {Command: "npm run dev -- --port $PORT", Cwd: "apps/web"},
		"./apps/ui": {Command: "npm run dev -- --port $PORT", Cwd: "apps/ui", UsualPort: 3000},
		"./libs/ui": {Command: "npm run dev", Cwd: "libs/ui"},
	}
	for name, root := range savings("{\n\"name\": \"café\",\n\"workspaces\": [\"*/*\"],\n\"scripts\": {\"dev\": \"turbo dev\"}\n}\n") {
		got := new(Reader).Servers(fileSet{
			"package.json":            root,
			ConfigFile:                "[tasks.lint]\ncommand = 'x'",
			"apps/web/package.json":   `{"scripts": {"dev": "vite --host"}}`,
			"apps/ui/package.json":    `{"scripts": {"dev": "vite --port 3000"}}`,
			"libs/ui/package.json":    `{"scripts": {"dev": "node serve.js"}}`,
			"libs/icons/package.json": `{"scripts": {"dev": "vite build --watch"}}`,
			"libs/core/package.json":  `{"scripts": {"test": "x"}}`,
		}.dir(t))
		if diff := cmp.Diff(want, got.ByName); diff != "" || got.Mistakes != nil {
			t.Errorf("%s: %v\n%s", name, got.Mistakes, diff)
		}
	}
}

func TestAScriptsServerGetsItsPort(t *testing.T) {
	const plain, given = "npm run dev", "npm run dev -- --port $PORT"
	for dev, want := range map[string]string{
		"ng serve":                            given,
		"astro dev":                           given,
		"X=1 vite":                            given,
		"cross-env A='b c' npx vite --host":   given,
		"pnpm with-env vite dev":              given,
		"dotenv -e ../.env -- vite":           given,
		"node gen.js && vite":                 given,
		"tsc -w & vite":                       given,
		"pnpm web":                            given,
		"npm run web":                         "npm run dev -- -- --port $PORT",
		"next dev --turbopack":                plain,
		"vite --port ${PORT:-3000}":           plain,
		"vite --port 0":                       plain,
		"tsx watch src/index.ts":              plain,
		"tsup --watch --onSuccess 'node a'":   plain,
		"concurrently vite 'node a' 'tsc -w'": plain,
		"email dev --port 3333":               given + " (3333)",
		"run-p web types":                     plain,
		"turbo dev":                           plain,
		"vite '":                              plain,
		"next dev -p 3001":                    given + " (3001)",
		"astro dev --port=4000":               "npm exec -c 'astro dev --port=$PORT' (4000)",
		"PORT=4000 node server.js":            "npm exec -c 'PORT=$PORT node server.js' (4000)",
		"vite | cat":                          "npm exec -c 'vite --port $PORT | cat'",
		`concurrently -n a,b "vite" "tsc -w"`: `npm exec -c 'concurrently -n a,b "vite --port $PORT" "tsc -w"'`,
		"python manage.py runserver":          "npm run dev -- $PORT",
		"tsc -w":                              "",
		"rimraf dist && tsup --watch":         "",
		"npm run types -- --pretty":           "",
		"concurrently npm:types 'rollup -cw'": "",
		"vite --mode dev build --watch":       "",
		"npm run dev":                         "",
	} {
		manifest, _ := json.Marshal(map[string]any{"scripts": map[string]string{"dev": dev, "with-env": "dotenv -e .env --", "web": "vite", "types": "tsc -w"}})
		if got := described(new(Reader).Servers(fileSet{manifestFile: string(manifest)}.dir(t)).ByName["dev"]); got != want {
			t.Errorf("%s: got %q, want %q", dev, got, want)
		}
	}
}

func described(s Server) string {
	if s.UsualPort != 0 {
		return fmt.Sprintf("%s (%d)", s.Command, s.UsualPort)
	}
	return s.Command
}

func TestAProcfilesServerGetsItsPort(t *testing.T) {
	for command, want := range map[string]string{
		"env RUBY_DEBUG_OPEN=true bin/rails server -p 3000": "env RUBY_DEBUG_OPEN=true bin/rails server -p $PORT (3000)",
		"bin/rails s": "bin/rails s",
		"python manage.py runserver 0.0.0.0:8000":    "python manage.py runserver 0.0.0.0:$PORT (8000)",
		"cd api && uv run uvicorn main:app --reload": "cd api && uv run uvicorn main:app --reload --port $PORT",
		"npm run dev":               "npm run dev -- --port $PORT",
		"redis-cli -p 6379 monitor": "redis-cli -p 6379 monitor",
		"redis-server --port 6380":  "redis-server --port 6380",
	} {
		got := new(Reader).Servers(fileSet{"Procfile": "web: " + command, manifestFile: `{"scripts": {"dev": "vite"}}`}.dir(t))
		if got := described(got.ByName["web"]); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAppsAreServersWithoutAScript(t *testing.T) {
	const manage, app = "import django", "app = FastAPI()"
	for want, files := range map[string]fileSet{
		"src: poetry run python manage.py runserver $PORT": {"poetry.lock": "", "src/manage.py": manage},
		"dev: npm run dev -- $PORT":                        {"manage.py": manage, manifestFile: `{"scripts": {"dev": "./manage.py runserver"}}`},
		"api: uvicorn shop.main:api --reload --port $PORT --app-dir src": {
			"requirements.txt": "FastAPI[standard]>=0.1", "src/shop/main.py": "api: FastAPI = fastapi.FastAPI(",
		},
		"api: uv run uvicorn a.b:c --reload --port $PORT": {"uv.lock": "", PyprojectFile: "[tool.fastapi]\nentrypoint = 'a.b:c'"},
		"backend: uv run uvicorn app.main:app --reload --port $PORT": {
			"uv.lock": "", PyprojectFile: "[tool.uv.workspace]", "backend/pyproject.toml": "dependencies = ['fastapi']", "backend/app/main.py": app,
		},
		"web: .venv/bin/flask --app blog:create_app run --reload --port $PORT": {
			"requirements.txt": "flask", ".venv/pyvenv.cfg": "", "blog/__init__.py": "def create_app():",
		},
		"site: bin/rails s; site-css: bin/rails tailwindcss:watch": {
			"site/Gemfile": "", "site/bin/rails": "", "site/config/application.rb": "", "site/Procfile.dev": "web: bin/rails s\ncss: bin/rails tailwindcss:watch",
		},
		"web: php artisan serve --port $PORT": {"composer.json": "", "artisan": "", "bootstrap/app.php": ""},
		// A Procfile is written for a deployment.
		"worker: jobs; web: bin/rails server --port $PORT": {
			"bin/rails": "", "config/application.rb": "", "Procfile": "web: bundle exec thrust bin/start-app\nworker: jobs",
		},
		`worker: PATH="$PWD/.venv/bin:$PATH"; rq worker; web: .venv/bin/flask --app app:app run --reload --port $PORT`: {
			"requirements.txt": "flask", ".venv/pyvenv.cfg": "", "app.py": "app = Flask()", "Procfile": "web: flask db upgrade; gunicorn app:app\nworker: rq worker",
		},
		"b: uv run celery; a: uv run sh -c 'celery worker'": {"uv.lock": "", PyprojectFile: "[project]", "Procfile": "a: celery worker\nb: uv run celery"},
		"c: bin/old; web: go run . -v; jobs: go run ./cmd/jobs": {
			"go.mod": "module example.com/shop/v2\n", "main.go": "", "cmd/jobs/main.go": "", "cmd/old/main.go": "", "bin/old": "",
			"Procfile": "web: shop -v\njobs: bin/jobs\nc: bin/old",
		},
		// Servers that run side by side each get a port.
		"server: npm run server; frontend: npm run start": {
			manifestFile:            `{"scripts": {"dev": "concurrently \"npm run server\" \"npm run client\"", "server": "nodemon api.js", "client": "npm start --prefix frontend"}}`,
			"frontend/package.json": `{"scripts": {"start": "react-scripts start"}}`,
		},
		"node: npm exec -c 'node api.js'; vite: npm exec -c 'vite --port $PORT'": {manifestFile: `{"scripts": {"dev": "concurrently -k vite 'node api.js'"}}`},
		"dev:api: npm run dev:api; dev:web: npm run dev:web -- --port $PORT": {
			manifestFile: `{"scripts": {"dev": "run-p dev:*", "dev:api": "tsx watch api.ts", "dev:web": "vite"}}`,
		},
		"dev: npm run dev":                   {manifestFile: `{"scripts": {"dev": "node gen.js && concurrently vite 'node api.js'"}}`},
		"dev: npm run start -- --port $PORT": {manifestFile: `{"scripts": {"start": "ng serve"}}`},
		"dev: npm run start":                 {manifestFile: `{"scripts": {"start": "node ."}, "dependencies": {"express": "5"}}`},
		"": {
			manifestFile: `{"scripts": {"start": "node cli.js"}}`, "requirements.txt": "fastapi", "examples/main.py": app, "a;b/main.py": app,
		},
	} {
		var got []string
		for name, server := range new(Reader).Servers(files.dir(t)).ByName {
			got = append(got, name+": "+server.Command)
		}
		slices.SortFunc(got, func(a, b string) int { return len(a) - len(b) })
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %q", got, want)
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

func TestAStartersServersAreThoseThatWereFound(t *testing.T) {
	want := new(Reader).Servers(fileSet{"Procfile.dev": "web: bin/rails server -p 3000"}.dir(t)).ByName
	uncommented := strings.ReplaceAll(Starter(Worktree{}, want, nil), "\n# ", "\n")
	got := new(Reader).Servers(fileSet{ConfigFile: uncommented}.dir(t))
	if diff := cmp.Diff(want, got.ByName); diff != "" || got.Mistakes != nil {
		t.Errorf("%v\n%s", got.Mistakes, diff)
	}
	for _, bad := range []string{"env_file = '../.env'", "env_file = '/.env'", "usual_port = 70000"} {
		if _, err := ReadConfig(fileSet{ConfigFile: "[servers.web]\ncommand = 'x'\n" + bad}.dir(t)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

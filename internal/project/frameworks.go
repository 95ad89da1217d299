package project

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"thole/internal/files"
)

// The frameworks whose servers need no script.
const (
	django  = "django"
	fastAPI = "fastapi"
	flask   = "flask"
	laravel = "laravel"
	rails   = "rails"
)

var (
	// entryFiles are the customary names of the module that makes a web app.
	entryFiles = []string{"main.py", "app.py", "api.py", "server.py", "asgi.py", "wsgi.py", "application.py", "__init__.py"}
	// appVariable matches a module's app, whether it is made there or by a factory.
	appVariable = regexp.MustCompile(`(?m)^(?:(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)?(?:FastAPI|Flask)|(app|application)\s*(?::[^=\n]+)?=\s*\w*(?:app|application))\(`)
	appFactory  = regexp.MustCompile(`(?m)^def (create_app)\(`)
	// importPath matches a module and a name in it. It lets nothing through that a shell would interpret.
	importPath = regexp.MustCompile(`^\w[\w.]*:[\w.]+$`)
)

// IsRails reports whether dir is a Rails application.
func IsRails(dir string) bool {
	return files.Reachable(dir, "bin/rails") && files.Reachable(dir, "config/application.rb")
}

// frameworkServer returns the dev server of the Rails or Laravel app in dir. file is the manifest to show as the
// server's source.
func frameworkServer(dir string) (framework, file, command string) {
	switch {
	case IsRails(dir):
		return rails, "Gemfile", "bin/rails server --port $PORT"
	case files.Reachable(dir, "artisan") && files.Reachable(dir, "bootstrap/app.php"):
		return laravel, "composer.json", "php artisan serve --port $PORT"
	}
	return "", "", ""
}

// IsDjango reports whether dir has Django's manage.py. Other frameworks use that name too.
func IsDjango(dir string) bool {
	source, _ := ReadLooseText(dir, "manage.py") // A file that cannot be read cannot be run.
	return strings.Contains(strings.ToLower(source), django)
}

// server returns the project's framework and the command of its dev server, or nothing if it is no web app.
func (p PythonProject) server(top string) (framework string, argv []string) {
	dir := filepath.Join(top, p.Dir)
	switch {
	case IsDjango(dir):
		return django, p.Run("python", "manage.py", "runserver", "$PORT")
	case p.Uses(fastAPI):
		if app, found := findWebApp(dir); found {
			argv = p.Run("uvicorn", app.name, "--reload", "--port", "$PORT")
			if app.inSrc {
				argv = append(argv, "--app-dir", "src")
			}
			if app.factory {
				argv = append(argv, "--factory")
			}
			return fastAPI, argv
		}
	case p.Uses(flask):
		if app, found := findWebApp(dir); found {
			if app.inSrc {
				app.name = "src." + app.name
			}
			return flask, p.Run("flask", "--app", app.name, "run", "--reload", "--port", "$PORT")
		}
	}
	return "", nil
}

// A webApp is the object that a Python server imports.
type webApp struct {
	// name is written MODULE:NAME.
	name string
	// inSrc says that the module's path starts in the folder src.
	inSrc bool
	// factory says that NAME is a function that returns the app.
	factory bool
}

// findWebApp looks for the app object in dir, in dir's packages, and in the packages below src. It prefers a variable
// to a factory function.
func findWebApp(dir string) (app webApp, found bool) {
	var settings struct {
		Tool struct{ FastAPI struct{ Entrypoint string } }
	}
	source, _ := ReadText(dir, PyprojectFile) // The list of tasks reports a broken file.
	if toml.Unmarshal([]byte(source), &settings) == nil && importPath.MatchString(settings.Tool.FastAPI.Entrypoint) {
		return webApp{name: settings.Tool.FastAPI.Entrypoint}, true
	}
	for _, folder := range slices.Concat([]string{"."}, packageFolders(dir, "."), packageFolders(dir, "src")) {
		for _, name := range entryFiles {
			file := path.Join(folder, name)
			source, err := ReadLooseText(dir, file)
			if err != nil {
				continue
			}
			// If src has an __init__.py, src is itself a package, and so part of the module's path.
			inSrc := strings.HasPrefix(folder, "src/") && !files.Reachable(dir, "src/__init__.py")
			if inSrc {
				file = strings.TrimPrefix(file, "src/")
			}
			module := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/", ".")
			variable, factory := appVariable.FindStringSubmatch(source), appFactory.FindStringSubmatch(source)
			switch {
			case !importPath.MatchString(module + ":app"):
			case variable != nil:
				return webApp{name: module + ":" + variable[1] + variable[2], inSrc: inSrc}, true
			case factory != nil && !found:
				app, found = webApp{name: module + ":" + factory[1], inSrc: inSrc, factory: true}, true
			}
		}
	}
	return app, found
}

// packageFolders returns the folders in parent that may hold the project's modules, and are no projects themselves.
func packageFolders(dir, parent string) (folders []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, parent)) // Most projects have no src.
	for _, entry := range entries {
		folder := path.Join(parent, entry.Name())
		if entry.IsDir() && mayHoldApps(entry.Name()) && !strings.HasPrefix(entry.Name(), "doc") &&
			!files.Reachable(dir, folder, PyprojectFile) && !files.Reachable(dir, folder, "requirements.txt") {
			folders = append(folders, folder)
		}
	}
	return folders
}

package deps

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/project"
)

func checkout(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestOnlyAnInstallThatBeginsTheSetupIsCloned(t *testing.T) {
	from, to := checkout(t, "node_modules/a"), checkout(t, "package-lock.json")
	for setup, clones := range map[string]bool{
		"npm ci": true, "npm ci && make": true, "npm ci\nmake\n": true,
		"": false, "npm ci --omit=dev": false, "cd web && npm ci": false, "echo npm ci": false,
	} {
		script := Script(from, to, setup)
		if strings.Contains(script, Verb) != clones || !clones && script != setup || strings.Contains(setup, "make") && !strings.HasSuffix(script, "}"+setup[len("npm ci"):]) {
			t.Errorf("%q became %q", setup, script)
		}
	}
}

func TestAFailedInstallDoesNotStopTheNext(t *testing.T) {
	to := checkout(t, "a/poetry.lock", "b/Gemfile.lock")
	script := Script(to, to, project.JoinInstalls(project.Installs(to)))
	cmd := exec.Command("/bin/sh", "-c", `poetry() { echo "poetry in '$VIRTUAL_ENV'"; return 7; }; bundle() { echo bundle; };`+script)
	cmd.Dir, cmd.Env = to, []string{"VIRTUAL_ENV=/main/.venv"}
	out, err := cmd.Output()
	if string(out) != "poetry in ''\nbundle\n" || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("got %q, %v", out, err)
	}
}

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNotifyCommand(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	const mistake = "notify_command must be a program"
	for value, want := range map[string]string{
		`"chime"`: "[chime]", `["~/ring", "-v"]`: "[/home/me/ring -v]", `""`: "[]", `[]`: "[]",
		`7`: mistake, `["a", 7]`: mistake, `[""]`: mistake, `"curl -d hi"`: mistake,
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte("\ufeffnotify_command = "+value+" # mine\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := Load(path)
		got := fmt.Sprint(settings.NotifyArgv())
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, not %s", value, got, want)
		}
	}
}

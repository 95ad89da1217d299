package config

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEachSecretPattern(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range defaultSecretFiles {
		if !strings.Contains(string(manual), "`"+pattern+"`") {
			t.Errorf("docs/settings.md lacks %s", pattern)
		}
	}
}

func TestSecretPatterns(t *testing.T) {
	s := Settings{SecretFiles: []string{"Vault/", "/etc/app/*.conf", "!.env.example", "!vault/README.md"}}
	for path, want := range map[string]bool{
		"/p/.env": true, "/.env": true, "/p/.ENV.local": true, "/p/.env.example": false, "/p/env.go": false, "/p/.env/readme": false,
		"/h/.ssh/work": true, "/h/.kube/config": true, "/p/config": false, "/config": false,
		"/p/vault/a/b": true, "/p/vault": false, "/p/vault/README.md": false, "/etc/app/a.conf": true, "/p/etc/app/a.conf": false,
	} {
		if s.IsSecret(path) != want {
			t.Errorf("%s is secret: %v", path, !want)
		}
	}
	for _, bad := range []string{"[", "**/x", "~/x"} {
		if checkSecretPatterns([]string{bad}) == nil {
			t.Errorf("%q, which could never match as meant, was accepted", bad)
		}
	}
}

func TestAMistakeIsNamedInTheUsersWords(t *testing.T) {
	for content, want := range map[string]string{
		"\uFEFF# mine\r\nscrollback = \"500\"\r\n": "config.toml:2: scrollback takes a whole number, not this string",
		"scrollback =\u00a0500\n":                  "config.toml:1: U+00A0 can stand only inside quotes",
		"[browser]\nheadless = true\n":             "config.toml:2: there is no setting browser.headless",
	} {
		path := t.TempDir() + "/config.toml"
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", content, err)
		}
	}
}

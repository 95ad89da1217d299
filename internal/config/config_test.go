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
	for pattern := range strings.FieldsSeq(secretFiles) {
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

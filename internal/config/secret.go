package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// secretFiles are the patterns that secret_files adds to.
const secretFiles = `.env* *.env *.tfvars *.tfvars.json *.tfstate *.tfstate.backup .dev.vars
	id_rsa id_dsa id_ecdsa* id_ed25519* .ssh/* .gnupg/* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
	.netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .git/config credentials credentials.json .credentials.json
	credentials.toml secrets.json secrets.toml secrets.yaml secrets.yml client_secret*.json service-account*.json
	.docker/config.json .kube/config .codex/auth.json gh/hosts.yml run*/daemon.json`

// IsSecret reports whether no tool may give the text of a file. Pass the path that it was asked for by
// and its real one: either makes it secret.
func (s Settings) IsSecret(paths ...string) bool {
	return slices.ContainsFunc(slices.Compact(slices.Clone(paths)), s.namesSecret)
}

// namesSecret matches each pattern, in any case, against as many of the path's last parts as it has itself.
// The last one that matches decides, and one that starts with ! says no.
func (s Settings) namesSecret(file string) bool {
	file = strings.ToLower(path.Clean(file))
	secret := false
	for pattern := range strings.FieldsSeq(secretFiles) {
		secret = secret || endMatches(pattern, file)
	}
	for _, pattern := range s.SecretFiles {
		if pattern, exempt := strings.CutPrefix(pattern, "!"); endMatches(strings.ToLower(pattern), file) {
			secret = !exempt
		}
	}
	return secret
}

func endMatches(pattern, file string) bool {
	if folder, ok := strings.CutSuffix(pattern, "/"); ok {
		for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
			if endMatches(folder, dir) {
				return true
			}
		}
		return false
	}
	start := len(file)
	for range strings.Count(pattern, "/") + 1 {
		start = strings.LastIndexByte(file[:max(start, 0)], '/')
	}
	matched, _ := path.Match(pattern, file[start+1:]) // checkSecretPatterns has seen it.
	return matched
}

func checkSecretPatterns(patterns []string) error {
	for _, pattern := range patterns {
		_, err := path.Match(pattern, "")
		if err != nil || strings.Contains(pattern, "**") || strings.HasPrefix(pattern, "~") || strings.HasPrefix(pattern, "./") {
			return fmt.Errorf(`secret_files has %q; write the end of a path, as in "*.secret", "config/keys.json" or "vault/"`, pattern)
		}
	}
	return nil
}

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

var defaultSecretFiles = strings.Fields(secretFiles)

// IsSecret reports whether no tool may give the text of a file. Pass the absolute path that it was asked for
// by, and any other that it has. Every name on the way through its symbolic links can make it secret.
func (s Settings) IsSecret(paths ...string) bool {
	return slices.ContainsFunc(slices.Compact(slices.Clone(paths)), func(path string) bool {
		return slices.ContainsFunc(namesOf(path), s.NamesSecret)
	})
}

// NamesSecret reports whether a path is that of a secret file, without following links. It matches each
// pattern, in any case, against as many of the path's last parts as the pattern has.
func (s Settings) NamesSecret(file string) bool {
	file = strings.ToLower(path.Clean(file))
	if secret, decided := s.ownPatternsSay(file); decided {
		return secret
	}
	return slices.ContainsFunc(defaultSecretFiles, func(pattern string) bool { return endMatches(pattern, file) })
}

// Exempts reports whether the user has said with a ! pattern that a file is not secret.
func (s Settings) Exempts(file string) bool {
	secret, decided := s.ownPatternsSay(strings.ToLower(path.Clean(file)))
	return decided && !secret
}

// ownPatternsSay goes by the last of the user's patterns that matches, if any does.
func (s Settings) ownPatternsSay(file string) (secret, decided bool) {
	for _, pattern := range slices.Backward(s.SecretFiles) {
		if pattern, exempt := strings.CutPrefix(pattern, "!"); endMatches(strings.ToLower(pattern), file) {
			return !exempt, true
		}
	}
	return false, false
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
	// Most files differ in their last letters, which matters in a search of a whole repository.
	if !strings.HasSuffix(file, literalEnd(pattern)) {
		return false
	}
	start := len(file)
	for range strings.Count(pattern, "/") + 1 {
		start = strings.LastIndexByte(file[:max(start, 0)], '/')
	}
	matched, _ := path.Match(pattern, file[start+1:]) // checkSecretPatterns has seen it.
	return matched
}

// literalEnd returns the letters that a pattern ends in.
func literalEnd(pattern string) string {
	start := len(pattern)
	for start > 0 && 'a' <= pattern[start-1] && pattern[start-1] <= 'z' {
		start--
	}
	return pattern[start:]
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

package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// defaultSecretFiles are the patterns that secret_files adds to.
var defaultSecretFiles = strings.Fields(`.env* *.env *.tfvars *.tfvars.json *.tfstate *.tfstate.backup .dev.vars
	id_rsa id_dsa id_ecdsa* id_ed25519* .ssh/* .gnupg/* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
	.netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .git/config credentials credentials.json .credentials.json
	credentials.toml secrets.json secrets.toml secrets.yaml secrets.yml client_secret*.json service-account*.json
	.docker/config.json .kube/config .codex/auth.json gh/hosts.yml run*/daemon.json`)

// IsSecret reports whether a file's text must be kept from agents. Pass the absolute path that the caller
// gave, and any other path of the file. The file is secret if any name along its chain of symbolic links is secret.
func (s Settings) IsSecret(paths ...string) bool {
	return slices.ContainsFunc(slices.Compact(slices.Clone(paths)), func(path string) bool {
		return slices.ContainsFunc(namesOf(path), s.NamesSecret)
	})
}

// NamesSecret reports whether a path is that of a secret file, without following links. Each pattern is
// compared with the end of the path, ignoring case.
func (s Settings) NamesSecret(file string) bool {
	file = strings.ToLower(path.Clean(file))
	if secret, decided := s.matchUserPatterns(file); decided {
		return secret
	}
	return slices.ContainsFunc(defaultSecretFiles, func(pattern string) bool { return endMatches(pattern, file) })
}

// Exempts reports whether the user has said with a ! pattern that a file is not secret.
func (s Settings) Exempts(file string) bool {
	secret, decided := s.matchUserPatterns(strings.ToLower(path.Clean(file)))
	return decided && !secret
}

// matchUserPatterns returns what the last matching pattern of secret_files says. decided is false if none matches.
func (s Settings) matchUserPatterns(file string) (secret, decided bool) {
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
	// This quick test rules out most files, which matters when a whole repository is searched.
	if !strings.HasSuffix(file, literalEnd(pattern)) {
		return false
	}
	start := len(file)
	for range strings.Count(pattern, "/") + 1 {
		start = strings.LastIndexByte(file[:max(start, 0)], '/')
	}
	matched, _ := path.Match(pattern, file[start+1:]) // checkSecretPatterns has rejected bad patterns.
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

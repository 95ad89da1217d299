package language

import (
	"regexp"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"thole/internal/config"
	"thole/internal/secret"
)

// minSecret is how many bytes at the start of a string must match for them to be masked. A shorter string is masked
// only if all of it is quoted.
const minSecret = 8

// stringLiteral matches a string of most languages, with the colon that follows a key.
var stringLiteral = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`" + `)(\s*:)?`)

// literals are the strings in secret files. A server reads such a file when another imports it, and then quotes its
// constants in errors and hovers about other files.
type literals []string

func literalsOf(content string) (all literals) {
	for _, match := range stringLiteral.FindAllStringSubmatch(content, -1) {
		if value := match[1][1 : len(match[1])-1]; value != "" && match[2] == "" {
			all = append(all, strings.ReplaceAll(value, "\n", `\n`))
		}
	}
	return all
}

// mask hides the strings where a message quotes them. Servers shorten long strings, so a start counts too.
func (all literals) mask(message string) string {
	var masked strings.Builder
	for len(all) > 0 {
		quote := strings.IndexAny(message, `"'`)
		if quote < 0 {
			break
		}
		masked.WriteString(message[:quote+1])
		closing, hidden := message[quote:quote+1], 0
		message = message[quote+1:]
		for _, value := range all {
			same := 0
			for same < min(len(value), len(message)) && value[same] == message[same] {
				same++
			}
			if same >= minSecret || strings.HasPrefix(message[same:], closing) && same == len(value) {
				hidden = max(hidden, same)
			}
		}
		if hidden > 0 {
			masked.WriteString(secret.Mask)
			message = message[hidden:]
		}
	}
	return masked.String() + message
}

// noteSecrets reads the secret files among those that have changed.
func (t *tree) noteSecrets(changes map[string]protocol.FileChangeType) {
	settings := config.Settings{SecretFiles: t.language.secretFiles}
	for path := range changes {
		delete(t.secrets, path)
		if settings.IsSecret(path) {
			content, _ := readSource(path) // It may have been deleted.
			t.secrets[path] = literalsOf(content)
		}
	}
}

func (srv *server) mask(message string) string {
	srv.mu.Lock()
	secrets := srv.secrets
	srv.mu.Unlock()
	return secrets.mask(message)
}

func (srv *server) maskDiagnostics(found map[string][]Diagnostic) {
	for path, diagnostics := range found {
		found[path] = slices.Clone(diagnostics) // The server keeps the original.
		for i, d := range diagnostics {
			found[path][i].Message = srv.mask(d.Message)
		}
	}
}

package browser

import (
	"regexp"
	"strings"

	"thole/internal/secret"
	"thole/internal/text"
)

const (
	hidden = secret.Mask
	// secretName matches the names of fields and parameters that hold credentials.
	secretName = `[\w.%\[\]-]*(?:pass(?:word|wd|phrase)|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|authorization|cookie|credential|signature|session[_-]?id)[\w.%\[\]-]*`
)

var (
	userInfo       = regexp.MustCompile(`(://)[^/?#\s]*@`)
	secretQuery    = regexp.MustCompile(`(?i)([?&#;](?:` + secretName + `|pass|pwd?|key|code|auth|sig|sid|session|jwt|otp)=)[^&#\s"]+`)
	secretField    = regexp.MustCompile(`(?i)((?:\b` + secretName + `=|["'](?:` + secretName + `|pass|pwd)\\?["']\s*:\s*))(?:\\"[^"]*"|"(?:[^"\\]|\\.)*"?|'[^']*'?|\[[^\]]*\]?|[^\s,&;}<"]+)`)
	secretLine     = regexp.MustCompile(`(?im)(\b(?:authorization|cookie|x-api-key|password):[ \t]*)[^\r\n]+`)
	secretElement  = regexp.MustCompile(`(?i)(<(?:\w+:)?` + secretName + `(?:\s[^<>]*[^<>/])?>)(?:<!\[CDATA\[)?[^<]+`)
	secretProperty = regexp.MustCompile(`(?i)^` + secretName + `$`)
	secretValue    = regexp.MustCompile(`(\b(?:Bearer|Basic) )[\w.~+/=-]{12,}|()\beyJ[\w-]+\.[\w-]+\.[\w-]*`)
)

// shownURL removes the credentials from an address and shortens it for an answer.
func shownURL(address string) string {
	address = userInfo.ReplaceAllString(text.Shorten(address, 2000), "$1")
	address = secretQuery.ReplaceAllString(address, "${1}"+hidden)
	return text.Shorten(strings.ReplaceAll(address, " ", "%20"), 400)
}

// redactMessage takes the credentials out of a console message, which may quote an address or a request.
func redactMessage(message string) string {
	return redact(secretQuery.ReplaceAllString(message, "${1}"+hidden))
}

// redact takes the credentials out of a response's body, where servers often echo the request.
func redact(body string) string {
	body = userInfo.ReplaceAllString(body, "$1")
	for _, pattern := range []*regexp.Regexp{secretValue, secretLine, secretField, secretElement} {
		body = pattern.ReplaceAllString(body, "${1}"+hidden)
	}
	return body
}

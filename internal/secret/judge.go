package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// secretWord matches a word of a name that marks its value as secret.
	secretWord = regexp.MustCompile(`(?:passw(?:or)?d|passphrase|secret|token|credential|cookie|(?:api|access|private|auth|master|app)key)s?$|` +
		`^(?:(?:db)?pass|pwd?|keys?|auth|authorization|salt|pepper|jwt|pat|psk|pin|creds|signature|mnemonic|bearer)$`)
	// plainWord matches the last word of a name whose value only describes a secret, as in TOKEN_TTL.
	plainWord = regexp.MustCompile(`^(?:url|uri|endpoint|host(?:name)?|domain|port|path|file|dir|name|user(?:name)?|login|email|id|arn|type|mode|` +
		`method|provider|driver|algorithm|alg|header|prefix|scopes?|issuer|audience|region|version|length|size|count|limit|ttl|timeout|` +
		`expiry|expiration|expires|in|at|age|lifetime|seconds|minutes|hours|days|ms|enabled|required|description|helper|database)$`)
	// plainValue matches values that are ordinary settings, such as true or 30s, and the common default
	// passwords that also appear as ordinary words in logs.
	plainValue = regexp.MustCompile(`(?i)^(?:true|false|null|none|undefined|enabled|disabled|required|optional|default|auto|local|localhost|` +
		`development|production|staging|test|testing|example|password|pass|secret|token|admin|root|user|guest|postgres|mysql|redis|` +
		`basic|bearer|oauth2?|\d{1,5}|\d+(?:ms|[smhd])|\d+(?:\.\d+){1,3}(?::\d+)?|\$\{.*\}|\$\(.*\)|(?-i:\$[A-Z_]+)|\*+|` +
		`(?:~|\.\.?)/\S*|(?-i:(?:/[a-z_.-]+){2,}))$`)

	// placeholder matches what a template has where the user is to put a value.
	placeholder = regexp.MustCompile(`(?i)^(?:(?:change|replace|fill)[-_ ]?(?:me|this|it|in)|todo|tbd|fixme|x+|dummy|fake|placeholder|sample|value|` +
		`string|empty|unset|<[a-z_ -]+>|\.+)$`)
	// shortWord matches a value that could be a key, but could as well be an ordinary word in a log.
	shortWord = regexp.MustCompile(`^[a-z]{1,8}$`)
	// onlyWords matches a value made only of words, such as your-api-key.
	onlyWords = regexp.MustCompile(`^(?:(?:[A-Z]?[a-z]+|[A-Z]+)(?:[-_ ]|$))+$`)
	// keyPurpose matches a word which says that a key is one for access or for a cipher, unlike SORT_KEY.
	keyPurpose = regexp.MustCompile(`^(?:api|access|private|master|app|admin|client|shared|session|license|deploy|ssh|aes|hmac|cipher|(?:en|de)?crypt\w*|sign\w*)$`)

	// mysqlUser matches the start of a connection string of Go's MySQL driver, which has no scheme.
	mysqlUser   = regexp.MustCompile(`^[\w.-]+:(\S+)@(?:(?:tcp[46]?|unix)\(|/)`)
	urlUser     = regexp.MustCompile(`://([^\s:/@]*)(?::(\S*))?@`)
	innerPair   = regexp.MustCompile(`(?:^|[?&;\s])([\w.-]+)=([^&;\s"']+)`)
	knownToken  = regexp.MustCompile(`\b(?:(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|whsec_|hf_|AIza)[\w-]{12,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]+\.[\w-]+\.[\w-]*)`)
	longWord    = regexp.MustCompile(`[\w+-]{20,}=*`)
	base64Value = regexp.MustCompile(`^[\w+/.-]{20,}=*$`)
	privateKey  = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\z)`)
	armored     = regexp.MustCompile(`(?s)-----BEGIN .*?(?:-----END [^-]*-----|\z)`)
	scheme      = regexp.MustCompile(`^(?i:Bearer|Basic|Token) +`)

	makeVariable  = regexp.MustCompile(`\$[^$]`)
	shellVariable = regexp.MustCompile(`\$\w+`)
)

// A nameKind is what a name says of its value.
type nameKind int

const (
	neutralName nameKind = iota
	secretName
	// keyName is marked only by the word "key", which also has harmless meanings.
	keyName
	plainName
)

func (k nameKind) isSecret() bool { return k == secretName || k == keyName }

func kindOf(name string) nameKind {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	marks := func(word string) bool {
		return word != "key" && word != "keys" && (secretWord.MatchString(word) || keyPurpose.MatchString(word))
	}
	switch {
	case len(words) > 1 && words[len(words)-2] == "secret" && words[len(words)-1] == "id": // Vault's name for a password.
		return secretName
	case len(words) > 0 && plainWord.MatchString(words[len(words)-1]):
		return plainName
	case !slices.ContainsFunc(words, secretWord.MatchString):
		return neutralName
	case slices.ContainsFunc(words, marks):
		return secretName
	}
	return keyName
}

// secretsIn returns the parts of a value that are secret, by the kind of its name or by their shape.
func secretsIn(kind nameKind, value string) (secrets []string) {
	value = strings.TrimSpace(value)
	if strings.Contains(value, "-----BEGIN ") {
		return privateKeyLines(value)
	}
	if plainValue.MatchString(value) {
		return nil
	}
	isURL := strings.Contains(value, "://")
	isHeader := scheme.MatchString(value) && len(strings.Fields(value)) == 2 && !onlyWords.MatchString(value)
	byName := kind == secretName || kind == keyName && !shortWord.MatchString(value)
	if (byName || isHeader) && !isURL || kind == neutralName && base64Value.MatchString(value) && looksRandom(value) {
		secrets = append(secrets, scheme.ReplaceAllString(value, ""))
		// Docker, npm and Kubernetes keep a password in base64, with or without the user's name.
		if decoded, err := base64.StdEncoding.DecodeString(secrets[0]); err == nil && len(decoded) >= 6 && isText(decoded) {
			secrets = append(secrets, string(decoded[strings.IndexByte(string(decoded), ':')+1:]))
		}
	}
	for _, m := range urlUser.FindAllStringSubmatch(value, -1) {
		password := m[2]
		if password == "" && (len(m[1]) >= 20 || looksRandom(m[1])) {
			password = m[1]
		}
		decoded, _ := url.PathUnescape(password) // If it is not escaped, the first form is the only one.
		secrets = append(secrets, password, decoded)
	}
	if m := mysqlUser.FindStringSubmatch(value); m != nil && !isURL {
		secrets = append(secrets, m[1])
	}
	for _, m := range innerPair.FindAllStringSubmatch(value, -1) {
		if m[1] == "sig" || kindOf(m[1]).isSecret() {
			secrets = append(secrets, m[2])
		}
	}
	secrets = append(secrets, knownToken.FindAllString(value, -1)...)
	if kind != plainName || isURL {
		for _, word := range longWord.FindAllString(value, -1) {
			if looksRandom(word) {
				secrets = append(secrets, word)
			}
		}
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return s == "" || plainValue.MatchString(s) || placeholder.MatchString(s) })
}

// privateKeyLines returns the lines of the private keys in PEM text. Certificates are public.
func privateKeyLines(text string) (lines []string) {
	for _, m := range privateKey.FindAllStringSubmatch(text, -1) {
		for _, line := range strings.Fields(strings.ReplaceAll(m[1], `\n`, "\n")) {
			if !strings.ContainsAny(line, `:,\`) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// looksRandom tells a generated key from words. A key often switches between digits and letters, or from lower to upper case.
func looksRandom(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		before, now := rune(s[i-1]), rune(s[i])
		if unicode.IsDigit(before) && unicode.IsLetter(now) || unicode.IsLetter(before) && unicode.IsDigit(now) || unicode.IsLower(before) && unicode.IsUpper(now) {
			changes++
		}
	}
	return len(s) >= 16 && 4*changes >= len(s)
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !strings.ContainsFunc(string(data), func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}

// formsOf returns the ways in which programs print a secret: line by line, quoted, escaped for a URL, in
// base64, and as make or a shell reads a # or a $ in it.
func formsOf(secret string) (forms []string) {
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		quoted := strconv.Quote(line)
		inJSON, _ := json.Marshal(line) // A string always encodes.
		forms = append(forms, line, quoted[1:len(quoted)-1], string(inJSON[1:len(inJSON)-1]),
			strings.ReplaceAll(line, "'", `'\''`), url.QueryEscape(line), url.PathEscape(line))
		beforeComment, _, _ := strings.Cut(line, "#")
		inMake := strings.ReplaceAll(makeVariable.ReplaceAllString(strings.ReplaceAll(beforeComment, "$$", "\x00"), ""), "\x00", "$")
		forms = append(forms, inMake, shellVariable.ReplaceAllString(inMake, ""), shellVariable.ReplaceAllString(line, ""))
	}
	if len(secret) >= 6 {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(secret)))
	}
	slices.Sort(forms)
	var pieces []string
	for _, form := range slices.Compact(forms) {
		for ; len(form) > maxValue; form = form[maxValue/2:] {
			pieces = append(pieces, form[:maxValue/2])
		}
		if !plainValue.MatchString(form) {
			pieces = append(pieces, form)
		}
	}
	return pieces
}

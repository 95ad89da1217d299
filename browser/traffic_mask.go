package browser

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/secret"
	"thole/internal/text"
)

// maxBody is how much of a body is read for masking. It is far more than an answer shows.
const maxBody = 64 << 10

var (
	// secretKey matches the name of a field or a header whose whole value is hidden.
	secretKey = regexp.MustCompile(`^(?i:` + secretName + `|.*(?:jwt|csrf|xsrf|bearer|cvv|cvc|card[_-]?number|passcode|verifier|recovery[_-]?code).*` +
		`|(?:.*[_.-])?(?:pass|pwd?|pin|t?otp|auth|sid|ssn|sig|nonce|ticket|cred)|(?:x-)?(?:access|refresh|session)|x-.*-(?:key|session))$`)
	// plainHeader matches the headers whose values are shown. Any other may be a credential.
	plainHeader = regexp.MustCompile(`^(?i:accept.*|access-control-.*|age|allow|cache-control|connection|content-.*|cross-origin-.*|date|etag|expires|host` +
		`|if-.*|keep-alive|last-modified|link|location|origin|pragma|range|referr?er.*|retry-after|sec-.*|server.*|strict-transport-security` +
		`|transfer-encoding|upgrade.*|user-agent|vary|via|www-authenticate|(?:x-)?ratelimit.*|x-(?:cache|content-type-options|frame-options|powered-by` +
		`|request-id|correlation-id|requested-with|total.*|.*version|nextjs-.*))$`)
	// idleHeader matches the headers that are the same on every request.
	idleHeader = regexp.MustCompile(`^(?i::.*|sec-.*|user-agent|accept-(?:encoding|language)|connection|keep-alive|date|host|priority|upgrade-insecure-requests)$`)
	longWord   = regexp.MustCompile(`[\w+=-]{20,}`)
	randomRun  = regexp.MustCompile(`[A-Za-z0-9]{16}|[a-z].*[A-Z].*\d.*\d|\d.*\d.*[A-Z].*[a-z]|[A-Z].*\d.*[a-z].*\d`)
	storedWord = regexp.MustCompile(`[\w.+/=~%|-]{8,}`)
	// plainWord matches a word or a path such as an app stores among its settings.
	plainWord  = regexp.MustCompile(`^(?:[A-Z]?[a-z_./-]+|/[a-z\d/-]*)$`)
	htmlValue  = regexp.MustCompile(`(?i)(\b(?:value|content|nonce)\s*=\s*)(?:"[^"]*"?|'[^']*'?|[^\s>]+)`)
	cookiePair = regexp.MustCompile(`(^|;\s*)([^=;]*=)?[^;]*`)
	// asBrowser turns Go's encoding of a query's value into that of a browser's form.
	asBrowser = strings.NewReplacer("%2A", "*", "~", "%7E")
)

// A trafficMask hides the secrets in requests and responses. It recognises a secret by the name of its field, by
// looking like a token, or by matching a known value. The known values come from password fields, cookies, local
// storage and secret files.
type trafficMask struct {
	files *secret.Masker
	known map[string]bool
	// replacer is made from known when it is first needed.
	replacer *strings.Replacer
}

// addPasswords adds passwords to the known values, along with the encoded forms in which pages send them.
func (m *trafficMask) addPasswords(passwords ...string) {
	for _, p := range passwords {
		if p == "" || m.known[p] {
			continue
		}
		m.known[p] = true
		if len(p) >= 4 {
			for _, form := range []string{url.QueryEscape(p), asBrowser.Replace(url.QueryEscape(p)), url.PathEscape(p), strings.Trim(strconv.Quote(p), `"`), base64.RawStdEncoding.EncodeToString([]byte(p))} {
				m.known[form] = true
			}
		}
	}
}

// addStored adds the words of a stored value that could be tokens to the known values. Ordinary words are added only if
// isCredential is set, as it is for a cookie.
func (m *trafficMask) addStored(value string, isCredential bool) {
	// The value may be JSON, whose field names are no secrets.
	for _, span := range storedWord.FindAllStringIndex(value, 2000) {
		word, rest := value[span[0]:span[1]], strings.TrimLeft(value[span[1]:], `\"`)
		isName := strings.HasPrefix(rest, ":") && span[0] > 0
		if !isName && (isCredential || !plainWord.MatchString(word)) {
			m.known[word], m.known[unescaped(word)] = true, true
		}
	}
}

// addCookie adds a cookie's value to the known values. The cookie has the form NAME=VALUE, which attributes may follow.
func (m *trafficMask) addCookie(cookie string) {
	pair, _, _ := strings.Cut(cookie, ";")
	m.addStored(pair[strings.IndexByte(pair, '=')+1:], true)
}

// certain masks what is certainly secret in a text: the known values, and values with a label such as "password=".
func (m *trafficMask) certain(s string) string {
	if m.known[s] {
		return hidden
	}
	if m.replacer == nil {
		var pairs []string
		for _, value := range slices.SortedFunc(maps.Keys(m.known), func(a, b string) int { return len(b) - len(a) }) {
			if len(value) >= 4 {
				pairs = append(pairs, value, hidden)
			}
		}
		m.replacer = strings.NewReplacer(pairs...)
	}
	return redactMessage(m.replacer.Replace(m.files.Text(s)))
}

// text masks a piece of text that has been decoded, including the words that only look like tokens.
func (m *trafficMask) text(s string) string {
	return longWord.ReplaceAllStringFunc(m.certain(s), func(word string) string {
		if strings.ContainsAny(word, "0123456789") && strings.Trim(word, "0123456789-") != "" && randomRun.MatchString(word) {
			return hidden
		}
		return word
	})
}

func (m *trafficMask) address(address string, isAsset bool) string {
	maskPath := m.text
	if isAsset {
		maskPath = m.certain
	}
	path, query, has := strings.Cut(text.Head(address, maxURL), "?")
	origin := originOf(path)
	if rest, ok := strings.CutPrefix(path, origin); ok {
		path = origin + maskPath(rest)
	} else {
		path = maskPath(path)
	}
	if has {
		path += "?" + m.form(query)
	}
	return shownURL(path)
}

func (m *trafficMask) field(name, value string) string {
	if secretKey.MatchString(strings.TrimRight(strings.ReplaceAll(name, "[", "."), "]")) && value != "" {
		return hidden
	}
	if start := strings.TrimSpace(value); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		if masked, ok := m.json(value); ok {
			return masked
		}
	}
	return m.text(value)
}

// form masks a query or a URL-encoded form, and returns it decoded.
func (m *trafficMask) form(encoded string) string {
	pairs := strings.Split(encoded, "&")
	for i, pair := range pairs {
		name, value, has := strings.Cut(strings.ReplaceAll(pair, "+", " "), "=")
		pairs[i] = m.text(unescaped(name))
		if has {
			pairs[i] += "=" + m.field(unescaped(name), unescaped(value))
		}
	}
	return secretQuery.ReplaceAllString("?"+strings.Join(pairs, "&"), "${1}"+hidden)[1:]
}

// json masks a JSON text and takes its spaces out. It stops after maxBody bytes, and fails if the text is no JSON.
func (m *trafficMask) json(source string) (masked string, ok bool) {
	if !json.Valid([]byte(source)) {
		return "", false
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	var out strings.Builder
	m.jsonValue(&out, decoder, false)
	return out.String(), true
}

// jsonValue writes the decoder's next value. If hide is set, only the value's structure is kept.
func (m *trafficMask) jsonValue(out *strings.Builder, decoder *json.Decoder, hide bool) {
	token, _ := decoder.Token() // The text is valid.
	switch value := token.(type) {
	case json.Delim:
		out.WriteString(value.String())
		// In {"name": "password", "value": "x"}, the field's name is itself a value, and it marks "x" as secret.
		named := false
		for first := true; decoder.More(); first = false {
			if out.Len() > maxBody {
				return
			}
			if !first {
				out.WriteByte(',')
			}
			name := ""
			if value == '{' {
				key, _ := decoder.Token()
				name = fmt.Sprint(key)
				out.WriteString(strconv.Quote(m.text(name)) + ":")
			}
			start := out.Len()
			m.jsonValue(out, decoder, hide || secretKey.MatchString(name) || named && name == "value")
			named = named || (name == "name" || name == "key") && secretKey.MatchString(strings.Trim(out.String()[start:], `"`))
		}
		end, _ := decoder.Token()
		fmt.Fprint(out, end)
	case string:
		if hide && value != "" {
			value = hidden
		}
		out.WriteString(strconv.Quote(m.field("", text.Head(value, maxBody))))
	case json.Number:
		if hide || m.known[value.String()] || m.files.Text(value.String()) != value.String() {
			value = hidden
		}
		out.WriteString(value.String())
	case nil:
		out.WriteString("null")
	default:
		fmt.Fprint(out, value)
	}
}

// body returns a body of the given content type as one masked line. Files and binary data are only described.
func (m *trafficMask) body(contentType, body string) string {
	kind, params, _ := mime.ParseMediaType(contentType) // Without a type it is plain text.
	if masked, ok := m.json(body); ok {
		return masked
	}
	head := text.Head(body, maxBody)
	switch {
	case body == "":
		return ""
	case strings.HasPrefix(kind, "multipart/"):
		return m.multipart(body, params["boundary"])
	case isBinary(head):
		return "(binary, " + text.Size(int64(len(body))) + ")"
	case kind == "application/x-www-form-urlencoded":
		return m.form(head)
	}
	return strconv.Quote(m.document(head))
}

// isBinary allows a few invalid bytes, because the start of a text may end inside a character.
func isBinary(start string) bool {
	return len(start)-len(strings.ToValidUTF8(start, "")) >= utf8.UTFMax || strings.ContainsRune(start, 0)
}

// document masks JSON, HTML or any other text.
func (m *trafficMask) document(source string) string {
	if masked, ok := m.json(source); ok {
		return masked
	}
	// Streams have a JSON value on each line.
	lines := strings.Split(htmlValue.ReplaceAllString(m.files.Text(source), "${1}"+hidden), "\n")
	for i, line := range lines {
		start := max(strings.IndexAny(line, "{["), 0)
		if masked, ok := m.json(line[start:]); ok {
			lines[i] = m.text(line[:start]) + masked
		} else {
			lines[i] = m.text(line)
		}
	}
	return strings.Join(lines, "\n")
}

func (m *trafficMask) multipart(body, boundary string) string {
	var fields []string
	for parts := multipart.NewReader(strings.NewReader(body), boundary); ; {
		part, err := parts.NextPart()
		if err != nil {
			return strings.Join(fields, " ")
		}
		value := "(file)"
		if part.FileName() == "" && part.Header.Get("Content-Type") == "" {
			content, _ := io.ReadAll(io.LimitReader(part, maxBody)) // A body that breaks off still has a start.
			value = quoted(m.field(part.FormName(), string(content)), bodyStart)
		}
		fields = append(fields, m.text(part.FormName())+"="+value)
	}
}

// headers returns a line for each header, except those that are the same on every request. A cookie keeps its name and
// its attributes.
func (m *trafficMask) headers(mark string, headers proto.NetworkHeaders) (lines []string) {
	for name, all := range headers {
		name = strings.ToLower(name)
		if idleHeader.MatchString(name) {
			continue
		}
		for value := range strings.SplitSeq(all.Str(), "\n") {
			switch pair, attributes, _ := strings.Cut(value, ";"); {
			case name == "cookie":
				value = cookiePair.ReplaceAllString(value, "$1$2"+hidden)
			case name == "set-cookie":
				value = strings.TrimSuffix(cookiePair.ReplaceAllString(pair, "$1$2"+hidden)+";"+m.text(attributes), ";")
			case name == "location" || name == "referer":
				value = m.address(value, false)
			case plainHeader.MatchString(name):
				value = m.text(value)
			default:
				value = hidden
			}
			lines = append(lines, text.Line(mark+text.Shorten(name, 60)+": "+text.Shorten(value, 200)))
		}
	}
	slices.Sort(lines)
	return fit(lines, headersBudget)
}

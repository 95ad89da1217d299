package share

import (
	"bytes"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A reference is an address that a file contains.
type reference struct {
	address string
	role    role
}

// A role says how much a page needs a referenced file. The most needed files are copied first.
type role int

const (
	// drawn is for what is part of the page, such as a stylesheet or an image.
	drawn role = iota
	// guessed is for a string in a script that looks like a file's name.
	guessed
	linked
)

var (
	cssURL    = regexp.MustCompile(`url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))`)
	cssImport = regexp.MustCompile(`@import\s*(?:"([^"]*)"|'([^']*)')`)
	// markdownTarget matches where an image or a link points, inline or in a definition.
	markdownTarget = regexp.MustCompile(`\][(:][ \t]*(?:<([^>\n]*)>|((?:[^\s()]|\([^\s()]*\))+))`)
)

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

func isHTML(name string) bool     { return hasExtension(name, ".html", ".htm") }
func isMarkdown(name string) bool { return hasExtension(name, ".md", ".markdown") }

// referencesReader returns the function that finds the references in a file of this name, or nil if it can have none.
func referencesReader(name string) func([]byte) []reference {
	switch {
	case isHTML(name), hasExtension(name, ".svg"):
		return htmlReferences
	case isMarkdown(name):
		return markdownReferences
	case hasExtension(name, ".css"):
		return cssReferences
	case hasExtension(name, ".js", ".mjs"):
		return scriptReferences
	}
	return nil
}

func htmlReferences(data []byte) (found []reference) {
	tokens := html.NewTokenizer(bytes.NewReader(data))
	for tag := ""; ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return found
		case html.StartTagToken, html.SelfClosingTagToken:
			name, more := tokens.TagName()
			tag = string(name)
			if tag == "noscript" { // A viewer without scripts shows its content.
				tokens.NextIsNotRawText()
			}
			for more {
				var key, value []byte
				key, value, more = tokens.TagAttr()
				found = append(found, attributeReferences(tag, string(key), value)...)
			}
		case html.TextToken:
			switch tag {
			case "style":
				found = append(found, cssReferences(tokens.Raw())...)
			case "script":
				found = append(found, scriptReferences(tokens.Raw())...)
			}
		default:
			tag = ""
		}
	}
}

// baseOf returns the address in a page's first base element that has one.
func baseOf(data []byte) string {
	tokens := html.NewTokenizer(bytes.NewReader(data))
	for tokens.Next() != html.ErrorToken {
		name, more := tokens.TagName()
		for more && string(name) == "base" {
			var key, value []byte
			key, value, more = tokens.TagAttr()
			if string(key) == "href" {
				return strings.TrimSpace(string(value))
			}
		}
	}
	return ""
}

// isRemote reports whether an address has a scheme or a host.
func isRemote(address string) bool {
	first, _, _ := strings.Cut(address, "/")
	return strings.Contains(first, ":") || strings.HasPrefix(address, "//")
}

// pathOf resolves an address against the page's base address, and returns the path. It returns "" if the address names
// no file on the page's site.
func pathOf(address, base string) string {
	address, base = withoutQuery(strings.TrimSpace(address)), withoutQuery(base)
	if address == "" || isRemote(address) || isRemote(base) {
		return ""
	}
	if !strings.HasPrefix(address, "/") {
		folder, name := path.Split(base)
		if name == ".." {
			folder += "../"
		}
		address = folder + address
	}
	if decoded, err := url.PathUnescape(address); err == nil {
		address = decoded
	}
	if strings.HasSuffix(address, "/") {
		address += "index.html"
	}
	return address
}

func attributeReferences(tag, key string, value []byte) (found []reference) {
	switch key {
	case "href", "xlink:href":
		if tag == "base" {
			return nil
		}
		if tag == "a" || tag == "area" {
			return []reference{{string(value), linked}}
		}
		return []reference{{string(value), drawn}}
	case "src", "poster", "data", "background":
		return []reference{{string(value), drawn}}
	case "srcset":
		for candidate := range strings.SplitSeq(string(value), ",") {
			address, _, _ := strings.Cut(strings.TrimSpace(candidate), " ")
			found = append(found, reference{address, drawn})
		}
	case "style":
		return cssReferences(value)
	default:
		if strings.HasPrefix(key, "data-") { // Reports keep their scripts' data here.
			return scriptReferences(value)
		}
	}
	return found
}

func cssReferences(data []byte) []reference {
	return append(matchedReferences(cssURL, data), matchedReferences(cssImport, data)...)
}

// markdownReferences returns only images, so that a change to a linked source file does not make a plan count as changed.
func markdownReferences(data []byte) []reference {
	return slices.DeleteFunc(append(matchedReferences(markdownTarget, data), htmlReferences(data)...), func(r reference) bool {
		return !isImage(withoutQuery(r.address))
	})
}

// matchedReferences returns what the pattern's groups capture. Only one group takes part in each match.
func matchedReferences(pattern *regexp.Regexp, data []byte) (found []reference) {
	for _, groups := range pattern.FindAllSubmatch(data, -1) {
		found = append(found, reference{string(bytes.Join(groups[1:], nil)), drawn})
	}
	return found
}

func scriptReferences(data []byte) (found []reference) {
	const longest = 300
	for piece := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
		if len(piece) <= longest && bytes.IndexByte(piece, '.') >= 0 && isWebFile(withoutQuery(string(piece))) {
			found = append(found, reference{string(piece), guessed})
		}
	}
	return found
}

func withoutQuery(address string) string {
	if i := strings.IndexAny(address, "?#"); i >= 0 {
		return address[:i]
	}
	return address
}

func isImage(name string) bool {
	return hasExtension(name, ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".ico", ".svg")
}

// isWebFile reports whether a file is of a type that pages load.
func isWebFile(name string) bool {
	return isHTML(name) || isImage(name) || hasExtension(name, ".css", ".js", ".mjs", ".json", ".wasm", ".csv", ".tsv", ".txt", ".xml",
		".woff", ".woff2", ".ttf", ".otf", ".eot", ".mp4", ".webm", ".mp3", ".wav", ".ogg", ".pdf")
}

// MayAccompany reports whether a file is of a type that a page from another machine may bring along. Other types are
// refused because editors and their tools run some files that they find beside an open text file, such as a formatter's
// settings.
func MayAccompany(page, name string) bool {
	return isMarkdown(page) && isImage(name) || isHTML(page) && isWebFile(name)
}

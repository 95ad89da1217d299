package trust

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"thole/internal/api"
)

var (
	wildcards = regexp.MustCompile(`\*+|\?|\[[^\]]+\]|[^*?\[]+|\[`)
	camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	// compiled has the expression for each pattern that has been used. Only the user adds patterns.
	compiled sync.Map
)

// Risky returns the first of the project's confirm patterns that matches one of the texts, or "".
// A pattern matches whole words in any case: deploy matches deploy:prod, ./deploy.sh and deployProd,
// but not deployment.
func (s *Store) Risky(ctx context.Context, p api.Project, texts ...string) (pattern string, err error) {
	trust, err := s.Of(ctx, p)
	if err != nil {
		return "", err
	}
	for _, pattern := range trust.Confirm {
		re, err := compile(pattern)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(texts, func(s string) bool {
			return re.MatchString(s) || re.MatchString(camelHump.ReplaceAllString(s, "$1 $2"))
		}) {
			return pattern, nil
		}
	}
	return "", nil
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if _, err := compile(pattern); err != nil || strings.TrimSpace(pattern) == "" {
			return api.Errorf(api.CodeUsage, "%q is not a glob; write words, with * ? or [a-z] for what varies", pattern)
		}
	}
	return nil
}

func compile(glob string) (*regexp.Regexp, error) {
	if re, ok := compiled.Load(glob); ok {
		return re.(*regexp.Regexp), nil
	}
	body := wildcards.ReplaceAllStringFunc(glob, func(part string) string {
		switch part[0] {
		case '*':
			return ".*"
		case '?':
			return "."
		case '[':
			return strings.Replace(part, "[!", "[^", 1)
		}
		return strings.ReplaceAll(regexp.QuoteMeta(part), " ", `\s+`)
	})
	if _, err := regexp.Compile(body); err != nil {
		return nil, err
	}
	re, err := regexp.Compile(`(?is)(?:^|[^\pL\pN])` + body + `(?:$|[^\pL\pN])`)
	if err == nil {
		compiled.Store(glob, re)
	}
	return re, err
}

package review

import (
	"context"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/content"
)

// contextLines is how many lines above and below a comment are stored. They tell apart lines with the same text.
const contextLines = 3

// ListComments is [api.CommentList]. Each comment is on the lines that have its text now.
func (r *Reviews) ListComments(ctx context.Context, call api.Call, _ api.Target) ([]api.Comment, error) {
	comments, err := r.Comments.Of(call.Session)
	read := r.sides(ctx, call.Session)
	for i, c := range comments {
		if c.Quote != "" {
			comments[i] = locate(c, read(c))
		}
	}
	sortComments(comments)
	return comments, err
}

// PutComments is [api.CommentPut]. It ties each new comment to the text of its lines.
func (r *Reviews) PutComments(ctx context.Context, call api.Call, p api.PutCommentsParams) ([]api.Comment, error) {
	if !p.Moved {
		if err := r.anchorAll(ctx, call.Session, p.Comments); err != nil {
			return nil, err
		}
	}
	if _, err := r.Comments.put(call.Session, p); err != nil {
		return nil, err
	}
	return r.ListComments(ctx, call, p.Target)
}

// anchorAll gives each comment the text of its lines. An edited comment keeps the text that it has.
func (r *Reviews) anchorAll(ctx context.Context, s api.Session, comments []api.Comment) error {
	known, err := r.Comments.Of(s)
	if err != nil {
		return err
	}
	read := r.sides(ctx, s)
	for i, c := range comments {
		c = normalised(c)
		old := slices.IndexFunc(known, func(k api.Comment) bool { return k.ID == c.ID })
		switch {
		case r.Secret(c.Path):
			c.Quote, c.Above, c.Below = "", "", ""
		case old >= 0 && c.Quote == "":
			c.Quote, c.Above, c.Below = known[old].Quote, known[old].Above, known[old].Below
		default:
			c = anchor(c, read(c))
		}
		comments[i] = c
	}
	return nil
}

// sides returns a function that gives the lines of the text that a comment is on. A text that cannot be read has none.
func (r *Reviews) sides(ctx context.Context, s api.Session) func(api.Comment) []string {
	cache := map[api.Comment][]string{}
	return func(c api.Comment) []string {
		key := api.Comment{Remark: api.Remark{Path: c.Path, Base: c.Base}, Scope: c.Scope, NewPath: c.NewPath}
		if lines, ok := cache[key]; ok {
			return lines
		}
		var side api.BaseText
		if !c.Base {
			name, _ := content.PathIn(s, c.Path)
			now, _ := content.Read(s.Dir, name)
			side = now.Text()
		} else if c.NewPath != "" {
			side, _ = r.oldText(ctx, s, api.ReviewTextParams{Scope: c.Scope, Path: c.NewPath, OldPath: c.Path})
		} else {
			side, _ = r.oldText(ctx, s, api.ReviewTextParams{Scope: c.Scope, Path: c.Path})
		}
		lines := linesOf([]byte(side.Text))
		for i, line := range lines {
			lines[i] = bare(line) + "\n"
		}
		cache[key] = lines
		return lines
	}
}

// anchor notes the text on and around a comment's lines. An editor gives the quote itself if its text is unsaved.
func anchor(c api.Comment, lines []string) api.Comment {
	start, end := c.StartLine-1, min(c.EndLine, len(lines))
	if start >= end {
		return c
	}
	quote := strings.Join(lines[start:end], "")
	if c.Quote == "" || c.Quote == quote {
		c.Quote = quote
		c.Above = strings.Join(lines[max(0, start-contextLines):start], "")
		c.Below = strings.Join(lines[end:min(len(lines), end+contextLines)], "")
	}
	return c
}

// locate moves a comment to the lines that have its quote. Among several it takes those with the most of its context,
// and then the nearest. If there are none, the comment is gone.
func locate(c api.Comment, lines []string) api.Comment {
	quote, above, below := linesOf([]byte(c.Quote)), linesOf([]byte(c.Above)), linesOf([]byte(c.Below))
	distance := func(at int) int { return max(at-c.StartLine+1, c.StartLine-1-at) }
	best, bestScore := -1, -1
	for at := 0; at+len(quote) <= len(lines); at++ {
		if !slices.Equal(lines[at:at+len(quote)], quote) {
			continue
		}
		score := 0
		for i := 1; i <= min(len(above), at) && lines[at-i] == above[len(above)-i]; i++ {
			score++
		}
		for i, rest := 0, lines[at+len(quote):]; i < min(len(below), len(rest)) && rest[i] == below[i]; i++ {
			score++
		}
		if score > bestScore || score == bestScore && distance(at) < distance(best) {
			best, bestScore = at, score
		}
	}
	// A blank line or a lone bracket occurs everywhere. So it counts as the same line only in its old place or context.
	isCommon := len(strings.TrimSpace(c.Quote)) < 4 && len(above)+len(below) > 0
	c.Gone = best < 0 || isCommon && bestScore == 0 && distance(best) > 0
	if !c.Gone {
		c.StartLine, c.EndLine = best+1, best+len(quote)
	}
	return c
}

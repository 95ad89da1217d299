package makefile

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"thole/internal/api"
)

// A parser reads one file, or the text of one $(eval).
type parser struct {
	*Makefile
	file  string
	lines []string
	// next indexes lines. line is the number of the line where the present statement starts.
	next, line int
	// evalLine, if set, is the line of the $(eval) that the text came from.
	evalLine int

	branches []branch
	// open are the rules that recipe lines now belong to.
	open     []*Rule
	inRule   bool
	comments []string
}

// A branch is the state of one open conditional.
type branch struct {
	line int
	// taken says that the present branch is read, and settled says that no later branch will be.
	taken, settled bool
	// doubtful says that a branch was taken although its condition may be false.
	doubtful bool
}

func (p *parser) fail(message string) {
	p.Errors = append(p.Errors, api.Location{File: p.file, Line: p.line, Message: message})
}

func (p *parser) read(text string) {
	outer := p.reading
	p.reading, p.depth = p, p.depth+1
	defer func() { p.reading, p.depth = outer, p.depth-1 }()
	p.lines = strings.Split(text, "\n")
	for p.next < len(p.lines) && p.spend(1) {
		p.line = cmp.Or(p.evalLine, p.next+1)
		p.statement(p.joinedLine())
	}
	if p.steps > maxSteps {
		if outer == nil {
			p.fail("this line " + tooComplex)
		}
	} else if len(p.branches) > 0 {
		p.line = p.branches[0].line
		p.fail("this conditional has no endif")
	}
}

// joinedLine takes the next line, with those that backslashes join to it.
func (p *parser) joinedLine() string {
	start := p.next
	for ; p.next < len(p.lines)-1; p.next++ {
		if line := p.lines[p.next]; (len(line)-len(strings.TrimRight(line, `\`)))%2 == 0 {
			break
		}
	}
	p.next++
	return strings.Join(p.lines[start:p.next], "\n")
}

func (p *parser) active() bool {
	return !slices.ContainsFunc(p.branches, func(b branch) bool { return !b.taken })
}

func (p *parser) doubtful() bool {
	return slices.ContainsFunc(p.branches, func(b branch) bool { return b.doubtful })
}

func (p *parser) statement(raw string) {
	prefix := cmp.Or(p.variables[".RECIPEPREFIX"].text, "\t")[:1]
	if recipe, ok := strings.CutPrefix(raw, prefix); ok && p.inRule {
		if p.active() {
			p.addRecipe(recipe)
		}
		return
	}
	code, comment := cutComment(strings.ReplaceAll(raw, "\\\n", " "))
	if code == "" {
		if comment == "" {
			p.comments = nil
		} else {
			p.comments = append(p.comments, comment)
		}
		return
	}
	word, rest := cutWord(code)
	for slices.Contains([]string{"override", "export", "private"}, word) && rest != "" && !strings.ContainsAny(rest[:1], ":=") {
		if _, isAssignment := cutAssignment(rest); !isAssignment && !strings.HasPrefix(rest, "define ") {
			break
		}
		code = rest
		word, rest = cutWord(code)
	}
	a, isAssignment := cutAssignment(code)
	switch {
	case !isAssignment && p.conditional(word, rest):
		return
	case !isAssignment && word == "define":
		p.define(rest)
	case !p.active():
	case isAssignment:
		p.inRule = false
		p.assign(a, p.doubtful())
	case word == "include" || word == "-include" || word == "sinclude":
		p.inRule = false
		p.includeAll(rest)
	case word == "undefine" && !p.doubtful():
		delete(p.variables, p.expand(rest))
	case slices.Contains([]string{"export", "unexport", "vpath", "undefine", "load", "-load"}, word):
	default:
		p.ruleLine(code, comment)
		if strings.HasPrefix(code, ".PHONY") { // This line often stands between a comment and its rule, so the comment is kept.
			return
		}
	}
	p.comments = nil
}

func (p *parser) addRecipe(line string) {
	for _, r := range p.open {
		r.Recipe = append(r.Recipe, line)
	}
}

// includeAll reads the files of an include line. It skips a missing file, which a rule may be about to make.
func (p *parser) includeAll(names string) {
	for name := range strings.FieldsSeq(p.expand(names)) {
		paths := []string{name}
		if strings.ContainsAny(name, "*?[") {
			paths = p.wildcard(name)
		}
		for _, path := range paths {
			if strings.Contains(path, unknown) {
				continue
			}
			if err := p.include(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				p.fail("an included file cannot be read: " + err.Error())
			}
		}
	}
}

func (p *parser) define(header string) {
	a, ok := cutAssignment(header)
	if !ok {
		a = assignment{name: header, operator: "="}
	}
	var body []string
	for nested := 1; p.next < len(p.lines); {
		line := p.joinedLine()
		code, _ := cutComment(line)
		switch word, _ := cutWord(code); {
		case strings.HasPrefix(line, "\t"):
		case word == "define":
			nested++
		case word == "endef":
			nested--
		}
		if nested == 0 {
			a.value = strings.Join(body, "\n")
			if p.active() {
				p.inRule = false
				p.assign(a, p.doubtful())
			}
			return
		}
		body = append(body, line)
	}
	p.fail("this define has no endef")
}

// conditional reads a line if it is part of a conditional, and reports whether it was.
func (p *parser) conditional(word, rest string) bool {
	last := len(p.branches) - 1
	switch word {
	case "ifeq", "ifneq", "ifdef", "ifndef":
		p.branches = append(p.branches, branch{line: p.line, settled: !p.active()})
		p.branched = true
		p.enter(word, rest)
	case "else", "endif":
		switch {
		case last < 0:
			p.fail("this " + word + " belongs to no conditional")
		case word == "endif":
			p.branches = p.branches[:last]
		default:
			p.enter(cutWord(rest))
		}
	default:
		return false
	}
	return true
}

// enter moves to the next branch of the innermost conditional. A plain else has no test.
func (p *parser) enter(test, operands string) {
	b := &p.branches[len(p.branches)-1]
	b.taken = false
	if b.settled {
		return
	}
	holds, seen := true, ""
	switch test {
	case "ifdef", "ifndef":
		seen = p.variables[strings.TrimSpace(p.expand(operands))].text
		holds = (seen != "") == (test == "ifdef")
	case "ifeq", "ifneq":
		left, right := cutOperands(operands)
		left, right = p.expand(left), p.expand(right)
		holds, seen = (left == right) == (test == "ifeq"), left+right
	}
	if p.cautious || strings.Contains(seen, unknown) {
		b.taken, b.doubtful = true, true
	} else {
		b.taken, b.settled = holds, holds
	}
}

func (p *parser) ruleLine(code, comment string) {
	p.open, p.inRule = nil, false
	colon := indexOutside(code, ":")
	if colon < 0 {
		// The line may be a call for its effect, such as $(eval …), or may expand to a rule.
		code = strings.TrimSpace(p.expand(code))
		colon = strings.Index(code, ":")
		if colon < 0 || strings.Contains(code, unknown) {
			if code != "" && !strings.Contains(code, unknown) && !p.doubtful() {
				p.fail("missing separator: this is neither a rule nor an assignment (a recipe line starts with a tab)")
			}
			return
		}
	}
	targets := p.words(strings.TrimSuffix(code[:colon], "&"))
	rest := strings.TrimLeft(code[colon:], ":")
	if a, ok := cutAssignment(trimModifiers(rest)); ok {
		for _, target := range targets {
			r := p.rule(target)
			r.variables = append(r.variables, a)
			r.Description = cmp.Or(r.Description, describe(target, comment, p.comments))
		}
		return
	}
	rest, recipe, hasRecipe := cutOutside(rest, ";")
	pattern, after, static := cutOutside(rest, ":")
	if static {
		pattern, rest = strings.TrimSpace(p.expand(pattern)), after
	}
	needs := p.words(rest)
	p.inRule = true
	for _, target := range targets {
		r := p.rule(target)
		if r.File == "" && !strings.Contains(target, "%") {
			p.Rules = append(p.Rules, r)
		}
		if len(r.Recipe) == 0 {
			r.File, r.Line = p.file, p.line
		}
		r.Description = cmp.Or(r.Description, describe(target, comment, p.comments))
		if static {
			r.stem, _ = match(pattern, target)
		}
		for _, need := range needs {
			if static {
				need = fill(need, r.stem)
			}
			r.Needs = append(r.Needs, need)
		}
		p.spend(len(needs))
		p.open = append(p.open, r)
	}
	if hasRecipe {
		p.addRecipe(strings.TrimSpace(recipe))
	}
}

// words expands a list of targets or prerequisites.
func (p *parser) words(list string) []string {
	var words []string
	const space = "\x01" // It stands for an escaped space while the list is split.
	list = strings.ReplaceAll(strings.ReplaceAll(p.expand(list), `\ `, space), "|", " ")
	for word := range strings.FieldsSeq(list) {
		word = strings.ReplaceAll(strings.ReplaceAll(word, space, " "), `\:`, ":")
		words = append(words, cmp.Or(strings.TrimPrefix(word, "./"), word))
	}
	return words
}

// describe picks a rule's description: the comment beside it, else the first line of those above.
func describe(target, beside string, above []string) string {
	if i := slices.IndexFunc(above, func(c string) bool { return strings.HasPrefix(c, "## ") }); i >= 0 {
		above = above[i:]
	}
	for _, comment := range append([]string{beside}, above...) {
		if strings.HasPrefix(comment, "##@") { // a section's heading
			continue
		}
		comment = strings.Trim(comment, "#=-*: \t")
		comment = strings.TrimSpace(strings.TrimPrefix(comment, target+":"))
		if comment != "" {
			return comment
		}
	}
	return ""
}

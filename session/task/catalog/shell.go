package catalog

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScript bounds the code that is parsed at once, because the parser recurses as deeply as the code nests.
const maxScript = 64 << 10

var (
	// linePrefix matches the @, + and - that may start a recipe line in make and just. It also matches a leading $?,
	// which package makefile writes for text that it cannot expand.
	linePrefix = regexp.MustCompile(`(?m)^(?:[ \t@+-]|\$\? )+`)
	// template matches a {{ }} expression of just or Task. templateSyntax matches the parts of one that a shell would misread.
	template       = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	templateSyntax = regexp.MustCompile(`(?:\{\{-?\s*|\s)(?:(?:if|else)\b\s*)+|["'\x60(){}<>,#\\\n]`)
)

func parseShell(code string) (*syntax.File, error) {
	if len(code) > maxScript {
		return nil, errors.New("it is too long")
	}
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(code), "")
}

// looseWords splits text that need not be shell code at white space, quotes, brackets and operators.
func looseWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|\"'`(){}<>,", r) })
}

func namesRunner(code string) bool {
	return slices.ContainsFunc(looseWords(code), func(word string) bool { return runnerOf(programOf(word)) != "" })
}

func programOf(word string) string {
	if word == "--run" { // as in `node --run build`
		return word
	}
	return path.Base(strings.TrimLeft(word, "@+-"))
}

// findCalls returns the places where a task's commands may start a task runner. It fails if a command
// names a runner and is not shell code.
func findCalls(commands ...string) ([]runnerCall, error) {
	whole := strings.Join(commands, "\n")
	if !namesRunner(whole) {
		return nil, nil
	}
	var f callFinder
	// One statement may span several commands, as under make's .ONESHELL, so they are first read together.
	if f.script(withoutRunnerSyntax(whole), true) != nil {
		for _, command := range commands {
			err := f.script(withoutRunnerSyntax(command), true)
			if err != nil && namesRunner(command) {
				return nil, err
			} else if err != nil {
				f.plainText(command)
			}
		}
	}
	for i := range f.calls {
		f.calls[i].context = f.words
	}
	return f.calls, nil
}

// withoutRunnerSyntax turns a command into shell code. Each {{ }} template is replaced by all the words that it could
// expand to.
func withoutRunnerSyntax(command string) string {
	code := linePrefix.ReplaceAllString(strings.ReplaceAll(command, "\\\n", " "), "")
	return template.ReplaceAllStringFunc(code, func(expression string) string { return templateSyntax.ReplaceAllString(expression, " ") })
}

// A callFinder gathers the runner calls in shell code. It treats every argument as a possible program, because of
// commands such as env and xargs. It treats every string as possible code, because of sh -c.
type callFinder struct {
	calls []runnerCall
	// words has every word that has been read, and cdTargets the argument of each cd among them.
	words, cdTargets []string
}

// script reads shell code. atEnd says that a task's arguments would follow it.
func (f *callFinder) script(code string, atEnd bool) error {
	file, err := parseShell(code)
	if err != nil {
		return err
	}
	between := func(from, to syntax.Pos) string {
		return strings.Trim(code[from.Offset():max(from.Offset(), to.Offset())], "; \t\n")
	}
	var afterCd syntax.Pos
	isLast := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			call, ok := node.Cmd.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 {
				break
			}
			isLast = atEnd && between(node.End(), file.Stmts[len(file.Stmts)-1].End()) == ""
			f.command(wordTexts(call.Args), afterCd.IsValid() && between(afterCd, node.Pos()) == "&&", isLast)
			if call.Args[0].Lit() == "cd" {
				afterCd = node.End()
			}
		case *syntax.ArrayExpr:
			f.plainText(between(node.Pos(), node.End()))
		case *syntax.Comment:
			f.plainText(node.Text)
		case *syntax.Word:
			text := wordText(node.Parts)
			f.words = append(f.words, looseWords(text)...)
			mayBeCode := strings.ContainsAny(text, " \t\n;&|(") && len(text) < len(code)
			if mayBeCode && f.script(text, isLast) != nil {
				f.plainText(text)
			}
		}
		return true
	})
	return nil
}

// plainText reads text that is not shell code, such as a message or a program in another language.
func (f *callFinder) plainText(text string) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		f.words = append(f.words, looseWords(part)...)
		f.command(looseWords(part), false, false)
	}
}

// command reads the words of one command. afterCd says that it runs only if the cd before it has succeeded.
func (f *callFinder) command(args []string, afterCd, last bool) {
	for i, arg := range args {
		program := programOf(arg)
		if (program == "cd" || program == "pushd") && i+1 < len(args) {
			f.cdTargets = append(f.cdTargets, args[i+1])
		}
		if runnerOf(program) == "" {
			continue
		}
		call := runnerCall{source: runnerOf(program), program: program, cdTargets: f.cdTargets, afterCd: afterCd && i == 0, last: last}
		for _, word := range args[i+1:] {
			call.words = append(call.words, word)
			// One argument may name several tasks, or a task with its arguments, as in run-s "lint --fix".
			if parts := looseWords(word); !slices.Equal(parts, []string{word}) {
				call.words = append(call.words, parts...)
			}
		}
		call.words = slices.Clip(call.words)
		f.calls = append(f.calls, call)
	}
}

// wordTexts returns the text of each word that is not empty.
func wordTexts(words []*syntax.Word) (texts []string) {
	for _, word := range words {
		if text := wordText(word.Parts); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// wordText returns a word without its quotes. A part that is only known when the code runs begins with $.
func wordText(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(wordText(part.Parts))
		default:
			text.WriteString("$" + expansionName(part))
		}
	}
	return text.String()
}

// expansionName returns a variable's name, or the runner that an expansion such as $(which make) may give.
func expansionName(part syntax.WordPart) (name string) {
	if variable, ok := part.(*syntax.ParamExp); ok && variable.Param != nil {
		name = variable.Param.Value
	}
	syntax.Walk(part, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok && runnerOf(programOf(word.Lit())) != "" {
			name = "/" + word.Lit()
		}
		return true
	})
	return name
}

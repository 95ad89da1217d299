package project

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"thole/internal/text"
)

// withPort returns the step's command, changed to listen on $PORT, and the port that it named instead, if any.
func (st step) withPort() (command string, usual int) {
	at := portVariable.FindStringSubmatchIndex(st.source)
	if at == nil && st.tool.commands != nil {
		at = portOption.FindStringSubmatchIndex(st.source)
	}
	switch {
	case ownPort.MatchString(st.source):
	case at != nil:
		port, err := strconv.ParseUint(st.source[at[4]:at[5]], 10, 16)
		if err == nil && port != 0 { // With 0, the system picks a free port.
			return st.source[:at[4]] + "$PORT" + st.source[at[5]:], int(port)
		}
	case st.tool.option != "" && !strings.Contains(st.source, "--port") && !strings.Contains(st.source, "runserver $"):
		return st.source + " " + strings.TrimSpace(st.tool.option+" $PORT"), 0
	}
	return st.source, 0
}

// portArguments returns the arguments to append to the script so that its server listens on $PORT. It returns nil if no
// arguments can do that.
func (st step) portArguments() []string {
	_, usual := st.withPort()
	switch {
	case !st.last:
	case usual == 0:
		return slices.Concat(st.separators, strings.Fields(st.tool.option), []string{"$PORT"})
	case st.tool.repeatable && !portVariable.MatchString(st.source):
		return slices.Concat(st.separators, []string{"--port", "$PORT"})
	}
	return nil
}

// rewritten returns code with its server's command changed to listen on $PORT. It fails if that command is in another
// script, or if a second command may listen on PORT as well.
func (s *script) rewritten(code string) (_ string, ok bool) {
	st := s.main()
	command, _ := st.withPort()
	whole := regexp.MustCompile(`(^|[\s"'&;(])` + regexp.QuoteMeta(strings.ToValidUTF8(st.source, "")) + `(\s*(?:$|["'&;|)<>]|\d>))`)
	at := whole.FindStringSubmatchIndex(code)
	if at == nil || len(s.steps) > 1 && !st.last {
		return code, false
	}
	return code[:at[3]] + command + code[at[4]:], true
}

// procfileServer returns the server for a Procfile's command.
func procfileServer(code string, scripts map[string]string) Server {
	s := readScript(code, scripts)
	st := s.main()
	command, usual := st.withPort()
	if command == st.source {
		return Server{Command: code}
	}
	if changed, ok := s.rewritten(code); ok {
		return Server{Command: changed, UsualPort: usual}
	}
	if args := st.portArguments(); args != nil {
		return Server{Command: code + " " + strings.Join(args, " "), UsualPort: usual}
	}
	return Server{Command: code}
}

// server returns the server that runs the package's script of that name, which s has read. The server must listen on
// $PORT, but many tools ignore that variable, and a fixed port can serve only one session. So the port is appended as
// an option. Where that cannot work, a changed copy of the script runs instead.
func (s *script) server(manager PackageManager, name string) Server {
	run := func(name string, args ...string) string { return strings.Join(manager.Run(name, args...), " ") }
	st := s.main()
	command, usual := st.withPort()
	if command == st.source {
		return Server{Command: run(name)}
	}
	if args := st.portArguments(); args != nil {
		return Server{Command: run(name, args...), UsualPort: usual}
	}
	changed, ok := s.rewritten(s.scripts[name])
	shell := manager.shell()
	if !ok || shell == "" {
		return Server{Command: run(name)}
	}
	if _, ok := s.scripts["pre"+name]; ok {
		shell = run("pre"+name) + " && " + shell
	}
	return Server{Command: shell + text.ShellWord(changed), UsualPort: usual}
}

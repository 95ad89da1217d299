package proc

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestParseProcargs(t *testing.T) {
	for name, c := range map[string]struct {
		argc       uint32
		rest, want string
	}{
		"plain":                  {2, "/bin/sh|||sh|-l|A=1|B=2|", `["sh" "-l"] ["A=1" "B=2"]`},
		"empty arguments":        {4, "/bin/sh|sh||x||A=1|", `["sh" "" "x" ""] ["A=1"]`},
		"an empty last argument": {2, "/bin/sh|sh||", `["sh" ""] []`},
		"a changed title":        {2, "/bin/node||claude||||||A=1|||", `["claude" ""] ["A=1"]`},
		"cut short":              {5, "/bin/sh|sh|-c", `["sh" "-c"] []`},
		"only the path":          {1, "/bin/sh||", `[] []`},
	} {
		argv, env := parseProcargs(append(binary.NativeEndian.AppendUint32(nil, c.argc), strings.ReplaceAll(c.rest, "|", "\x00")...))
		if got := fmt.Sprintf("%q %q", argv, env); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
	if argv, env := parseProcargs(nil); argv != nil || env != nil {
		t.Errorf("no data gave %q and %q", argv, env)
	}
}

func TestAskLsof(t *testing.T) {
	const sockets = `printf '%s\n' p7 f3 tIPv6 'n*:3000' f4 tIPv4 'n*:3001' f5 tIPv4 n127.0.0.1:80 f6 tIPv6 'n[::1]:81'`
	const addresses = "[[::]:3000 0.0.0.0:3001 127.0.0.1:80 [::1]:81] <nil>"
	for name, c := range map[string]struct {
		script string
		limit  time.Duration
		want   string
	}{
		"all listen":   {`[ "$7" = 7,8 ] && ` + sockets, time.Minute, addresses},
		"some listen":  {sockets + "; exit 1", time.Minute, addresses},
		"none listens": {"exit 1", time.Minute, "[] <nil>"},
		"it crashes":   {"kill -9 $$", time.Minute, "[] running lsof: signal: killed"},
		"it hangs":     {"sleep 600", 50 * time.Millisecond, "[] lsof gave no answer in 50ms"},
	} {
		program := filepath.Join(t.TempDir(), "lsof")
		if err := os.WriteFile(program, []byte("#!/bin/sh\n"+c.script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(askLsof(program, c.limit, []int{7, 8})); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

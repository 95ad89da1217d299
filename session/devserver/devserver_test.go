package devserver

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"thole/internal/api"
	"thole/internal/output"
)

func ask(t *testing.T, l *output.Log, p api.ServerLogParams) api.ServerLog {
	t.Helper()
	q, err := queryOf(p)
	if err != nil {
		t.Fatal(err)
	}
	s := l.Snapshot()
	page, err := s.Page(q, nil)
	if err != nil {
		t.Fatal(err)
	}
	return logOf("", s, page, p.Since)
}

func TestTheLastLinesThatMatch(t *testing.T) {
	l := output.OpenLog(t.TempDir())
	defer l.Close()
	fmt.Fprint(l, "Error one\n\nok\nerror two\nERROR three\nok\nretry after error? ")
	got := ask(t, l, api.ServerLogParams{Grep: "error", Lines: 2})
	if got.Text != "error two\nERROR three\n" || got.Unfinished != "retry after error? " || !strings.Contains(got.Omitted, "earlier lines") {
		t.Errorf("got %+v", got)
	}
	if got := ask(t, l, api.ServerLogParams{}); !strings.HasPrefix(got.Text, "Error one\n\nok\n") || got.Omitted != "" {
		t.Errorf("got %+v", got)
	}
}

func TestGrepReachesBothEndsOfALongLog(t *testing.T) {
	l := output.OpenLog(t.TempDir())
	defer l.Close()
	fmt.Fprint(l, "error first\n", strings.Repeat("no error here\n", 100_000), "error last\n")
	for _, since := range []*int64{nil, new(int64(0))} {
		got := ask(t, l, api.ServerLogParams{Grep: "^(error|here|o )", Since: since})
		if got.Text != "error first\nerror last\n" || got.Cursor != l.Snapshot().End || got.Omitted+got.Unfinished != "" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestALogIsBoundedAndItsCursorOutlivesTheDaemon(t *testing.T) {
	dir := t.TempDir()
	l := output.OpenLog(dir)
	for range 7 {
		fmt.Fprint(l, strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024))
	}
	cursor := ask(t, l, api.ServerLogParams{}).Cursor
	l.Close()

	l = output.OpenLog(dir)
	defer l.Close()
	fmt.Fprintln(l, "new")
	if got := ask(t, l, api.ServerLogParams{Since: &cursor}); got.Text != "new\n" || got.Omitted != "" {
		t.Errorf("got %+v", got)
	}
	all := ask(t, l, api.ServerLogParams{Since: new(int64(0))})
	if files, _ := os.ReadDir(dir); len(files) != 2 || len(all.Text) != 3<<20+len("new\n") || all.Omitted != "older output is no longer kept" {
		t.Errorf("%d files keep %d bytes; omitted %q", len(files), len(all.Text), all.Omitted)
	}
}

func TestTheAddressAmongSeveralListeners(t *testing.T) {
	other, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	shared := fmt.Sprint("127.0.0.1:", other.Addr().(*net.TCPAddr).Port)
	for _, c := range []struct{ listeners, greeting, want string }{
		{"[::]:3000 [::]:20001", "http://localhost:3000", "http://localhost:20001"},
		{"[::]:3000 [::]:5173", "api at http://db:5432, Local: https://localhost:5173/", "https://localhost:5173"},
		{"[::1]:3000 [::1]:24678", "", "http://[::1]:3000"},
		{"[::]:5173 [::]:20001", "api on http://localhost:20001\n  ➜  Local:   http://localhost:5173/shop/", "http://localhost:5173/shop/"},
		{"[::]:3000 [::]:20001", "- Local: http://localhost:3000\n- Local: http://localhost:20001/", "http://localhost:20001"},
		{"[::]:20001", "GET http://localhost:20001/health", "http://localhost:20001"},
		{"[::1]:20001", "Local: http://localhost:20001/", "http://localhost:20001"},
		{strings.Replace(shared, "127.0.0.1", "[::1]", 1), "", "http://" + other.Addr().String()},
		{"127.0.0.1:9229", "", ""},
		{"192.0.2.1:80", "", "http://192.0.2.1:80"},
		{shared, "", "http://" + shared},
	} {
		var listeners []netip.AddrPort
		for l := range strings.FieldsSeq(c.listeners) {
			listeners = append(listeners, netip.MustParseAddrPort(l))
		}
		if got := locate(listeners, 20001, []byte(c.greeting)).address; got != c.want {
			t.Errorf("%s: got %q, want %q", c.listeners, got, c.want)
		}
	}
}

func TestGlobsWatchOnlyTheFoldersThatTheyNeed(t *testing.T) {
	tree := fstest.MapFS{"config/env/a": {}, "src/x/b.go": {}, "src/node_modules/m/c": {}, ".git/d": {}, ".config/e": {}}
	for glob, want := range map[string]string{
		".env": "[.]", "./config/": "[. config config/env]", "**/*.go": "[. config config/env src src/x]",
		"src/*.go": "[. src]", ".config/*": "[. .config]", "{config,none}/*.yml": "[. config]",
	} {
		if got, err := (globs{glob}).folders(tree); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s: got %v, %v; want %s", glob, got, err, want)
		}
	}
}

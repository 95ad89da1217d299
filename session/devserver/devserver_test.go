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
)

func ask(t *testing.T, l *log, door api.Interface, p api.ServerLogParams) api.ServerLog {
	t.Helper()
	q, err := newQuery(door, p)
	if err != nil {
		t.Fatal(err)
	}
	page, err := l.page(l.extent(), q)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestPagingSkipsNoLineAndStaysInBudget(t *testing.T) {
	l := openLog(t.TempDir())
	defer l.close()
	var want, got strings.Builder
	for i := range 2000 {
		line := fmt.Sprintf("%d %s\n", i, strings.Repeat(`"é\`, i%30))
		fmt.Fprint(l, "\x1b[31m", line)
		want.WriteString(line)
	}
	for page := (api.ServerLog{Omitted: "all"}); page.Omitted != ""; got.WriteString(page.Text) {
		if page = ask(t, l, api.ViaMCP, api.ServerLogParams{Since: new(page.Cursor)}); jsonSize(page) > 10_000 {
			t.Fatalf("a page has %d bytes", jsonSize(page))
		}
	}
	if got.String() != want.String() {
		t.Errorf("paging gave %d bytes of %d", got.Len(), want.Len())
	}
}

func TestTheLastLinesThatMatch(t *testing.T) {
	l := openLog(t.TempDir())
	defer l.close()
	fmt.Fprint(l, "Error one\n\nok\nerror two\nERROR three\nok\nretry after error? ")
	got := ask(t, l, api.ViaCLI, api.ServerLogParams{Grep: "error", Lines: 2})
	if got.Text != "error two\nERROR three\n" || got.Unfinished != "retry after error? " || !strings.Contains(got.Omitted, "earlier lines") {
		t.Errorf("got %+v", got)
	}
	if got := ask(t, l, api.ViaCLI, api.ServerLogParams{}); !strings.HasPrefix(got.Text, "Error one\n\nok\n") || got.Omitted != "" {
		t.Errorf("got %+v", got)
	}
}

func TestGrepReachesBothEndsOfALongLog(t *testing.T) {
	l := openLog(t.TempDir())
	defer l.close()
	fmt.Fprint(l, "error first\n", strings.Repeat("no error here\n", 100_000), "error last\n")
	for _, since := range []*int64{nil, new(int64(0))} {
		got := ask(t, l, api.ViaMCP, api.ServerLogParams{Grep: "^(error|here|o )", Since: since})
		if want := (api.ServerLog{Text: "error first\nerror last\n", Cursor: l.extent().end}); got != want {
			t.Errorf("got %+v", got)
		}
	}
}

func TestALogIsBoundedAndItsCursorOutlivesTheDaemon(t *testing.T) {
	dir := t.TempDir()
	l := openLog(dir)
	for range 7 {
		fmt.Fprint(l, strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024))
	}
	cursor := ask(t, l, api.ViaMCP, api.ServerLogParams{}).Cursor
	l.close()

	l = openLog(dir)
	defer l.close()
	fmt.Fprintln(l, "new")
	if got := ask(t, l, api.ViaMCP, api.ServerLogParams{Since: &cursor}); got.Text != "new\n" || got.Omitted != "" {
		t.Errorf("got %+v", got)
	}
	all := ask(t, l, api.ViaCLI, api.ServerLogParams{Since: new(int64(0))})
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

func TestALongListingKeepsTheServersThatRun(t *testing.T) {
	var list api.Servers
	for i := range 300 {
		list.Servers = append(list.Servers, api.Server{Name: fmt.Sprint("package-", i), Command: strings.Repeat("x", 200), Pane: api.PaneID(i / 299)})
	}
	if shrink(&list); jsonSize(list) > 10_000 || list.Servers[0].Name != "package-299" || !strings.Contains(list.Message, "of 300") {
		t.Errorf("%d bytes, first %s, message %q", jsonSize(list), list.Servers[0].Name, list.Message)
	}
}

// Package daemon tests the daemon's life, its socket, sessions and approvals through the real programs.
package daemon

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/discovery"
	"thole/internal/proc"
	"thole/test/harness"
)

func status(h *harness.Home) api.Status {
	h.T.Helper()
	return harness.Decode[api.Status](h.T, h.Thole("daemon", "status", "--json"))
}

func TestStartsOnDemandAndStops(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Contains(t, h.Fails(3, "daemon", "status"), "no daemon")
	h.Fails(3, "events")
	h.Thole("session", "list")
	pid := status(h).PID

	for path, want := range map[string]os.FileMode{"run": 0o700, "run/daemon.json": 0o600, "data": 0o700, "data/store.db": 0o600} {
		info, err := os.Stat(filepath.Join(h.Root, "thole", path))
		harness.Must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, not %v", path, info.Mode().Perm(), want)
		}
	}
	record, err := discovery.ReadRecord(h.Dialer().Home)
	harness.Must(t, err)
	harness.Lacks(t, h.Read(status(h).Log)+strings.Join(slices.Concat(proc.Environ(pid), proc.Command(pid)), " "), record.Token)

	h.Thole("daemon", "stop")
	h.Fails(3, "daemon", "status")
	harness.Until(t, "the process to end", func() bool { return !proc.Alive(pid) })
}

func TestTwentyClientsGetOneDaemon(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	var clients []*harness.Process
	for range 20 {
		clients = append(clients, h.Start("session", "list"))
	}
	for _, c := range clients {
		if r := c.Wait(); r.Code != 0 {
			t.Errorf("a client ended with %d: %s", r.Code, r.Stderr)
		}
	}
	if n := strings.Count(h.Read(status(h).Log), "msg=listening"); n != 1 {
		t.Errorf("%d daemons started", n)
	}
	harness.Contains(t, h.Exec("tholed").Stderr, "another daemon is running")
}

func TestAKilledDaemonIsReplaced(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	shop.Thole("session", "rename", "kept")
	pid := status(shop).PID
	harness.Must(t, proc.Signal(pid, syscall.SIGKILL))
	harness.Until(t, "the daemon to die", func() bool { return !proc.Alive(pid) })
	harness.Contains(t, shop.Thole("session", "list"), "kept\tshop\tmain")
}

func TestNothingListensOnTCP(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	shop.Window()
	shop.Agent().Info()
	shop.Thole("new")
	tree := proc.TreeOf(status(shop).PID, "")
	if pids, err := tree.PIDs(); err != nil || !slices.Contains(pids, tree.Root) {
		t.Fatalf("the daemon's tree is %v, %v", pids, err)
	}
	if listeners, err := tree.Listeners(); err != nil || len(listeners) > 0 {
		t.Errorf("the daemon listens on %v (%v)", listeners, err)
	}
}

// withRecord runs f while the discovery record is changed.
func withRecord(h *harness.Home, change func(*discovery.Record), f func()) {
	record, err := discovery.ReadRecord(h.Dialer().Home)
	harness.Must(h.T, err)
	changed := record
	change(&changed)
	harness.Must(h.T, discovery.WriteRecord(h.Dialer().Home, changed))
	f()
	if proc.Alive(record.PID) && changed.Token != record.Token {
		harness.Must(h.T, discovery.WriteRecord(h.Dialer().Home, record))
	}
}

func TestAWrongTokenExits4(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Thole("session", "list")
	for _, token := range []string{"wrong", ""} {
		withRecord(h, func(r *discovery.Record) { r.Token = token }, func() {
			harness.Contains(t, h.Fails(4, "session", "list"), "refused the token")
		})
	}
}

func TestADeadDaemonsTokenDoesNotCauseARefusal(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Thole("session", "list")
	successor, err := net.Listen("unix", h.Root+"/next")
	harness.Must(t, err)
	defer successor.Close()
	var list *exec.Cmd
	var conn net.Conn
	withRecord(h, func(r *discovery.Record) { r.Token, r.Endpoint = "dead", successor.Addr().String() }, func() {
		list = h.Command("thole", "list")
		harness.Must(t, list.Start())
		conn, err = successor.Accept()
		harness.Must(t, err)
	})
	defer conn.Close()
	harness.Must(t, json.NewEncoder(conn).Encode(api.Welcome{Error: &api.Error{Code: api.CodeUnauthorized}}))
	_ = list.Wait()
	if list.ProcessState.ExitCode() != 3 {
		t.Errorf("list ended with %v, so those that wait for the next daemon would give up", list.ProcessState)
	}
}

func TestANewerClientReplacesTheDaemonAndKeepsItsPanes(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	pane := h.Thole("new")
	old := status(h).PID
	withRecord(h, func(r *discovery.Record) { r.Protocol-- }, func() {
		harness.Contains(t, h.Thole("list"), pane+"\t")
	})
	if status(h).PID == old {
		t.Error("the older daemon still runs")
	}
}

func TestAMessagePastTheLimitIsRefusedFromItsHeader(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Thole("session", "list")
	for kind, message := range map[api.ConnKind]string{
		api.ConnLSP:     "Content-Length: 900000000\r\n\r\n",
		api.ConnControl: strings.Repeat("x", api.MaxMessage+8192),
	} {
		conn, err := h.Dialer().Dial(t.Context(), kind)
		harness.Must(t, err)
		go func() { _, _ = io.WriteString(conn, message) }()
		reply, _ := io.ReadAll(conn.In) // The daemon may hang up before everything is written.
		harness.Contains(t, string(reply), "too large", "16 MiB")
		conn.Close()
	}
	agent := h.Repo("shop", nil).Agent()
	harness.Contains(t, agent.Fails("session_rename", harness.Args{"name": strings.Repeat("x", api.MaxMessage)}), "Error:", "16 MiB")
	agent.Info()
}

func TestAClientOfAnotherProtocolIsTold(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Thole("session", "list")
	record, err := discovery.ReadRecord(h.Dialer().Home)
	harness.Must(t, err)
	conn := dialRaw(t, record.Endpoint)
	harness.Must(t, json.NewEncoder(conn).Encode(api.Hello{Token: record.Token, Protocol: api.Protocol - 1, Kind: api.ConnControl}))
	reply, err := io.ReadAll(conn)
	harness.Must(t, err)
	harness.Contains(t, string(reply), fmt.Sprintf("the daemon (%s) speaks %d", api.Version, api.Protocol))
}

func TestABareEnvironmentFindsTheSameDaemonAndStore(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	bare := shop.With("THOLE_HOME=")
	editor := bare.With("XDG_RUNTIME_DIR="+shop.Root+"/xdg", "XDG_DATA_HOME="+shop.Root+"/data", "XDG_CONFIG_HOME="+shop.Root+"/config")
	t.Cleanup(func() { bare.Run("daemon", "stop", "--force") })
	editor.Thole("session", "rename", "from-the-editor")
	if bare.Agent().Info().Name != "from-the-editor" || status(bare).PID != status(editor).PID {
		t.Error("the two environments reach different daemons")
	}
	bare.Thole("daemon", "stop")
	harness.Contains(t, bare.Thole("session", "list"), "from-the-editor")
	if s := status(bare); s.Data != shop.Root+"/data/thole" || s.Config != shop.Root+"/config/thole/config.toml" {
		t.Errorf("a daemon started without the XDG variables uses %s and %s", s.Data, s.Config)
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Configure("\nsecret = 1\n")
	harness.Contains(t, h.Fails(3, "session", "list"), "config.toml:3", "no setting secret")
	h.Write("thole/config/config.toml", "\uFEFF# mine\r\nshell = \"/bin/sh\"\r\n")
	h.Thole("session", "list")
	h.Configure("secret_files = [\n")
	harness.Contains(t, h.Thole("daemon", "status"), "last good settings", "config.toml:")
}

func TestALongHomeIsExplained(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Contains(t, h.With("THOLE_HOME="+h.Root+"/"+strings.Repeat("x", 100)).Fails(3, "session", "list"), "shorter folder")
}

func TestUsage(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Contains(t, h.Fails(2, "sesion"), "did you mean session")
	harness.Contains(t, h.Fails(2, "session", "lst"), "did you mean list")
	harness.Contains(t, h.Fails(2, "session", "list", "--nope"), "thole session list --help")
	h.Fails(2, "session", "rename")
	harness.Contains(t, h.Thole("version"), api.Version)
}

func TestEventsStayInTheirSession(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	shop.Thole("session", "info")
	user, agent := h.Start("events"), shop.AsAgent().Start("events")
	user.AwaitOutput("stream.ready")
	agent.AwaitOutput("stream.ready")
	blog.Thole("session", "rename", "theirs")
	shop.Thole("session", "rename", "ours")
	user.AwaitOutput("ours")
	agent.AwaitOutput("ours")
	harness.Contains(t, user.Stdout(), `"type":"session.opened"`, "theirs")
	harness.Lacks(t, agent.Stdout(), "theirs", "blog")
}

func TestOneConnectionCarriesManyCalls(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Thole("session", "list")
	conn, err := h.Dialer().Dial(t.Context(), api.ConnControl)
	harness.Must(t, err)
	defer conn.Close()
	_, err = client.Call(t.Context(), conn, api.Method[api.None, api.None]("no/such"), api.None{})
	harness.Contains(t, fmt.Sprint(err), `no method "no/such"`)
	s, err := client.Call(t.Context(), conn, api.DaemonStatus, api.None{})
	harness.Must(t, err)
	harness.Contains(t, h.Thole("daemon", "status"), "process "+strconv.Itoa(s.PID))
}

func dialRaw(t *testing.T, endpoint string) net.Conn {
	conn, err := net.Dial("unix", endpoint)
	harness.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

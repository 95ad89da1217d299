package remote

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/wake"
)

// hostsWith returns hosts that have the given links. A link whose name starts with "offline" is offline.
func hostsWith(links ...*link) *Hosts {
	hs := &Hosts{Options: Options{Log: slog.New(slog.DiscardHandler), ScreenChanged: &wake.Signal{}}}
	for _, l := range links {
		l.hs = hs
		h := &host{hs: hs, record: record{name: l.name}, link: l}
		if strings.HasPrefix(l.name, "offline") {
			h.whyOffline = "no route"
		}
		hs.list = append(hs.list, h)
	}
	return hs
}

func requests(ids string) (list []api.Request) {
	for id := range strings.FieldsSeq(ids) {
		list = append(list, api.Request{ID: id})
	}
	return list
}

func idsOf(w api.Waiting) string {
	var ids []string
	for _, r := range w.Requests {
		ids = append(ids, r.ID)
	}
	return strings.Join(ids, " ")
}

func TestTheOldestRequestComesFirst(t *testing.T) {
	for name, c := range map[string]struct{ local, box, sent, want string }{
		"this machine's come first at the start": {"a b", "box:1", "", "a b box:1"},
		"a host's older one stays in front":      {"a", "box:1", "box:1", "box:1 a"},
		"an answered one leaves":                 {"b", "box:1 box:2", "a box:1 b", "box:1 b box:2"},
		"none":                                   {"", "", "a", ""},
	} {
		hs := hostsWith(&link{name: "box", requests: requests(c.box)}, &link{name: "offline", requests: requests("offline:1")})
		local := api.Waiting{Requests: requests(c.local)}
		if got := idsOf(hs.mergeRequestsLocked(local, api.Waiting{Requests: requests(c.sent)})); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
		if idsOf(local) != c.local {
			t.Errorf("%s: this machine's list became %q", name, idsOf(local))
		}
	}
}

func TestTheOverviewCoversTheOnlineHosts(t *testing.T) {
	of := func(host string, busy int) api.Overview {
		return api.Overview{Busy: busy, Projects: []api.ProjectOverview{{Host: host}}, Attention: []api.TabRef{{Host: host, Pane: 1, Need: api.Need{Since: time.Unix(int64(9-busy), 0)}}}}
	}
	hs := hostsWith(&link{name: "box", overview: of("box", 2)}, &link{name: "liar", overview: api.Overview{Busy: -9}}, &link{name: "offline", overview: of("offline", 5)})
	got := hs.mergeOverviewLocked(of("", 1), api.Overview{})
	if got.Busy != 3 || len(got.Projects) != 2 || got.Projects[0].Host != "" || got.Projects[1].Host != "box" {
		t.Errorf("%d are busy in %+v", got.Busy, got.Projects)
	}
	if len(got.Attention) != 2 || got.Attention[0].Host != "box" {
		t.Errorf("the pane that waited first is not first: %+v", got.Attention)
	}
	if want := []api.Host{{Name: "box", Online: true}, {Name: "liar", Online: true}, {Name: "offline", Error: "no route"}}; !slices.Equal(got.Hosts, want) {
		t.Errorf("the hosts are %+v", got.Hosts)
	}
}

func TestAWatchFollowsBothSidesAndEndsWithTheLocalOne(t *testing.T) {
	box := &link{name: "box"}
	hs := hostsWith(box)
	sent, fail, ended := make(chan string), make(chan error), make(chan error)
	local := func(_ context.Context, stream func(any) error) error {
		return errors.Join(stream(api.Waiting{Requests: requests("a")}), <-fail)
	}
	go func() {
		ended <- hs.WatchRequests(t.Context(), local, func(v any) error {
			sent <- idsOf(v.(api.Waiting))
			return nil
		})
	}()
	if got := <-sent; got != "a" || hs.approvers != 1 {
		t.Errorf("first %q, with %d watchers", got, hs.approvers)
	}
	box.update(func() { box.requests = requests("box:1") })
	if got := <-sent; got != "a box:1" {
		t.Errorf("then %q", got)
	}
	broken := errors.New("broken")
	fail <- broken
	if err := <-ended; !errors.Is(err, broken) || hs.approvers != 0 {
		t.Errorf("it ended with %v, and left %d watchers", err, hs.approvers)
	}
}

package browser

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-rod/rod/lib/proto"
)

// A sparePage is a background page, not listed among the profile's tabs, through which Thole reads or restores an
// origin's storage. It can open any origin without contacting that origin's server. The zero value opens the page when
// it is first used.
type sparePage struct {
	closePage func()
	session   proto.TargetSessionID
	frame     proto.PageFrameID
}

// run calls a function in an empty page of the origin. The function's first argument is the origin.
func (s *sparePage) run(ctx context.Context, p *profile, origin, function string, arg any) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, storageLimit)
	defer cancel()
	process, id := p.running()
	if process == nil {
		return nil, errors.New("the browser is not running")
	}
	if s.session == "" {
		made, err := proto.TargetCreateTarget{URL: p.b.spareURL, BrowserContextID: id, NewWindow: true, Background: true}.Call(process.On(p.b.ctx, ""))
		if err != nil {
			return nil, err
		}
		s.closePage = func() { process.Post("", proto.TargetCloseTarget{TargetID: made.TargetID}) }
		attached, err := proto.TargetAttachToTarget{TargetID: made.TargetID, Flatten: true}.Call(process.On(ctx, ""))
		if err != nil {
			s.close()
			return nil, err
		}
		s.session, s.frame = attached.SessionID, proto.PageFrameID(made.TargetID)
		process.Post(s.session, proto.NetworkEnable{}, proto.NetworkSetBypassServiceWorker{Bypass: true}, proto.FetchEnable{})
	}
	client := process.On(ctx, s.session)
	if _, err := (proto.PageNavigate{URL: origin + "/"}).Call(client); err != nil {
		return nil, err
	}
	return runIsolated(client, s.frame, function, origin, arg)
}

func (s *sparePage) close() {
	if s.closePage != nil {
		s.closePage()
	}
}

// newSpareURL returns the address that distinguishes a spare page from a tab. No page can guess it.
func newSpareURL() string { return blank + "#" + rand.Text() }

// emptyPage answers a request of a spare page.
func emptyPage(id proto.FetchRequestID) proto.Request {
	return proto.FetchFulfillRequest{
		RequestID: id, ResponseCode: 200, Body: []byte(`<!doctype html><link rel="icon" href="data:,">`),
		ResponseHeaders: []*proto.FetchHeaderEntry{{Name: "Content-Type", Value: "text/html"}, {Name: "Cache-Control", Value: "no-store"}},
	}
}

// runIsolated calls a function in a frame's isolated world, and returns its result, which is a string of JSON.
func runIsolated(client proto.Client, frame proto.PageFrameID, function string, args ...any) ([]byte, error) {
	world, err := proto.PageCreateIsolatedWorld{FrameID: frame, WorldName: worldName}.Call(client)
	if err != nil {
		return nil, err
	}
	list, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	got, err := proto.RuntimeEvaluate{
		Expression: fmt.Sprintf("%s(...%s)", function, list), ContextID: world.ExecutionContextID, AwaitPromise: true,
	}.Call(client)
	if err != nil {
		return nil, err
	}
	if got.ExceptionDetails != nil {
		return nil, errors.New(exceptionText(got.ExceptionDetails))
	}
	return []byte(got.Result.Value.Str()), nil
}

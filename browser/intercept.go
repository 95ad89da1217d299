package browser

import (
	"context"
	"slices"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// setupLocked returns the commands that prepare a new target and apply the profile's fakes, passwords and emulation to
// it.
func (from *target) setupLocked() (setup []proto.Request) {
	p := from.tab.profile
	if from == from.tab.target {
		setup = append(setup, proto.SecurityEnable{}, proto.SecuritySetOverrideCertificateErrors{Override: true}, proto.DOMStorageEnable{})
	}
	if from.isFrame() {
		setup = append(setup, proto.RuntimeAddBinding{Name: enteredBinding, ExecutionContextName: worldName},
			proto.PageAddScriptToEvaluateOnNewDocument{Source: script("watchEntries", "passwords", "entries") + "(" + enteredBinding + ")", WorldName: worldName})
	}
	if len(p.fakes)+len(p.protected) > 0 {
		setup = append(setup, from.interceptionLocked()...)
	}
	if p.emulation != (emulation{}) {
		setup = append(setup, from.emulationLocked(emulation{})...)
	}
	return setup
}

func (from *target) isFrame() bool { return from.kind == "page" || from.kind == "iframe" }

// interceptionLocked returns the commands that pause the requests that a fake may answer or that may need a
// password. Other requests are never paused.
func (from *target) interceptionLocked() []proto.Request {
	p := from.tab.profile
	// A response from the cache or from a service worker would bypass the fakes.
	faking := len(p.fakes) > 0
	commands := []proto.Request{proto.NetworkSetCacheDisabled{CacheDisabled: faking}, proto.NetworkSetBypassServiceWorker{Bypass: faking}}
	if !from.isFrame() { // A worker's requests are paused by its frame.
		return commands
	}
	var patterns []*proto.FetchRequestPattern
	for _, f := range p.fakes {
		patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: f.glob()})
	}
	for origin := range p.protected {
		patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: origin + "/*"})
	}
	if len(patterns) == 0 {
		return append(commands, proto.FetchDisable{})
	}
	return append(commands, proto.FetchEnable{Patterns: patterns, HandleAuthRequests: true})
}

// configure sends each target of the profile the commands that commandsLocked returns for it. It does not wait for them,
// because a page with an open dialog would not answer. Later commands to a target take effect after them.
func (p *profile) configure(ctx context.Context, commandsLocked func(*target) []proto.Request) {
	if p.configuring.Acquire(ctx, 1) != nil {
		return
	}
	defer p.configuring.Release(1)
	commands := map[*target][]proto.Request{}
	p.b.locked(func() {
		for _, each := range p.b.targets {
			if each.tab.profile == p {
				commands[each] = commandsLocked(each)
			}
		}
	})
	for each, list := range commands {
		each.tab.process.Post(each.session, list...)
	}
}

// interceptEventLocked handles the events that hold up a network request until Thole answers. It returns the commands
// that answer a paused request or a password challenge. A certificate error is answered in the background.
func (from *target) interceptEventLocked(event *cdp.Event) (commands []proto.Request) {
	p := from.tab.profile
	on(event, func(e *proto.SecurityCertificateError) {
		p.b.background(func(ctx context.Context) { from.judgeCertificate(ctx, e) })
	})
	on(event, func(e *proto.FetchRequestPaused) {
		answer := from.fakeResponseLocked(e)
		if answer == nil {
			answer = proto.FetchContinueRequest{RequestID: e.RequestID, Headers: p.replacedLoginLocked(e.Request)}
		}
		commands = append(commands, answer)
	})
	on(event, func(e *proto.FetchAuthRequired) {
		commands = append(commands, proto.FetchContinueWithAuth{RequestID: e.RequestID, AuthChallengeResponse: from.tab.authenticateLocked(e)})
	})
	return commands
}

// awaitConfigured waits until the profile's tabs have carried out the commands that were sent so far.
func (p *profile) awaitConfigured(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	for _, t := range read(p.b, func() []*tab { return slices.Clone(p.tabs) }) {
		if read(p.b, func() bool { return t.dialog == nil && !t.awaitsDocumentLocked() }) {
			_, _ = proto.RuntimeEvaluate{Expression: "0"}.Call(t.process.On(ctx, t.session)) // The tab may have closed.
		}
	}
}

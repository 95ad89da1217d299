package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// An emulation is what a profile's pages are told about their surroundings. The zero value is a plain desktop browser.
type emulation struct {
	scheme  string
	device  string
	offline bool
}

// A device is a phone or a tablet. Its size is in CSS pixels.
type device struct {
	width, height int
	density       float64
	userAgent     string
}

func deviceNamed(name string) (d device, ok bool) {
	const safari = " like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"
	switch name {
	case "iphone":
		return device{393, 852, 3, "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0" + safari}, true
	case "ipad":
		return device{820, 1180, 2, "Mozilla/5.0 (iPad; CPU OS 18_0" + safari}, true
	case "android":
		return device{412, 915, 2.625, "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"}, true
	}
	return device{width: defaultWidth, height: defaultHeight, density: 1}, false
}

func (e emulation) words() []string {
	words := slices.DeleteFunc([]string{e.scheme, e.device}, func(word string) bool { return word == "" })
	if e.offline {
		words = append(words, "offline")
	}
	return words
}

// viewport returns the command that gives a tab a size on the emulated device.
func (e emulation) viewport(width, height int) proto.EmulationSetDeviceMetricsOverride {
	d, mobile := deviceNamed(e.device)
	metrics := viewport(width, height)
	metrics.DeviceScaleFactor, metrics.Mobile = d.density, mobile
	return metrics
}

func touchScreen(on bool) proto.Request {
	return proto.EmulationSetTouchEmulationEnabled{Enabled: on, MaxTouchPoints: new(5)}
}

// emulationLocked returns the commands that take a target from an earlier emulation to its profile's present one.
func (from *target) emulationLocked(was emulation) (commands []proto.Request) {
	now := from.tab.profile.emulation
	if now.offline != was.offline {
		commands = append(commands, proto.NetworkEmulateNetworkConditions{Offline: now.offline, DownloadThroughput: -1, UploadThroughput: -1})
		// A service worker must be taken offline separately, which means attaching to it. That keeps the worker
		// running, so attach only when going offline.
		if now.offline && from.isFrame() {
			commands = append(commands, autoAttach("iframe", "worker", "service_worker"))
		}
	}
	if now.scheme != was.scheme && from.isFrame() {
		commands = append(commands, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: now.scheme}}})
	}
	if now.device == was.device {
		return commands
	}
	d, mobile := deviceNamed(now.device)
	identity := proto.NetworkSetUserAgentOverride{UserAgent: d.userAgent}
	if now.device == "android" { // Safari has no client hints.
		identity.UserAgentMetadata = &proto.EmulationUserAgentMetadata{Platform: "Android", PlatformVersion: "10", Model: "K", Mobile: true}
	}
	commands = append(commands, identity)
	if from.isFrame() {
		commands = append(commands, touchScreen(mobile))
	}
	if from == from.tab.target && !mobile && from.tab.process.Visible {
		commands = append(commands, proto.EmulationClearDeviceMetricsOverride{})
	} else if from == from.tab.target {
		commands = append(commands, now.viewport(d.width, d.height))
	}
	// Turning touch emulation off leaves a headless page without a mouse, so its hover styles would stop applying. A
	// screenshot beyond the viewport makes Chromium apply its settings again, which restores the mouse.
	if from == from.tab.target && !mobile && !from.tab.process.Visible {
		commands = append(commands, proto.PageCaptureScreenshot{Clip: &proto.PageViewport{Width: 1, Height: 1, Scale: 1}, CaptureBeyondViewport: true})
	}
	return commands
}

// emulate changes the profile's emulation, in the tabs that are open and in later ones.
func (p *profile) emulate(ctx context.Context, change func(*emulation)) {
	var was emulation
	p.b.locked(func() {
		was = p.emulation
		change(&p.emulation)
		if p.front != nil {
			p.showLocked(p.front)
		}
	})
	p.configure(ctx, func(each *target) []proto.Request { return each.emulationLocked(was) })
	p.awaitConfigured(ctx)
}

// Emulate changes the colour scheme, the device or the connection of all the session's tabs, and answers with the
// resulting changes on the page.
func (b *Browser) Emulate(ctx context.Context, call api.Call, params api.EmulateParams) (api.Content, error) {
	p := b.profileOf(call.Session)
	apply := func(ctx context.Context) string {
		p.emulate(ctx, func(e *emulation) {
			e.scheme = cmp.Or(params.ColorScheme, e.scheme)
			e.device = strings.TrimPrefix(cmp.Or(params.Device, e.device), "desktop")
			if params.Offline != nil {
				e.offline = *params.Offline
			}
		})
		return "Emulating: " + cmp.Or(strings.Join(read(b, func() []string { return p.emulation.words() }), ", "), "nothing") + "."
	}
	if b.Page(p.id) == nil {
		return api.Content{Text: apply(ctx)}, nil
	}
	return b.act(ctx, call, func(t *turn) error {
		t.note("%s", apply(t.ctx))
		return nil
	})
}

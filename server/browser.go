package server

import (
	"cmp"
	"context"
	"path/filepath"

	"thole/browser"
	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/text"
)

func (s *server) wireBrowser(ctx context.Context) error {
	b := browser.New(browser.Options{
		Dir: filepath.Join(s.Folders.Data, browserFolder),
		Settings: func() chromium.Settings {
			set := s.settings.Get().Browser
			return chromium.Settings{Program: set.Program, Visible: set.Visible, Env: s.login.Env()}
		},
		Secret:  s.isSecret,
		IsOpen:  func(id api.SessionID) bool { _, open := s.sessions.Get(id); return open },
		Address: s.devServers.Address,
		Files:   s.shares.Dir,
		Share: func(ctx context.Context, call api.Call, path string) error {
			_, err := s.shares.Share(ctx, call, api.ShareParams{Path: path})
			return err
		},
		Publish: s.bus.Publish,
		Log:     s.Log,
	})
	s.browser = b
	s.onClose(func() error { b.Close(); return nil })

	drive := rule{scope: api.ScopeBrowser}
	on(s, api.BrowserNavigate, drive, b.Navigate)
	on(s, api.BrowserBack, drive, b.Back)
	on(s, api.BrowserForward, drive, b.Forward)
	on(s, api.BrowserReload, drive, b.Reload)
	on(s, api.BrowserClose, drive, b.Shut)
	on(s, api.BrowserSnapshot, drive, b.Snapshot)
	on(s, api.BrowserScreenshot, drive, b.Screenshot)
	on(s, api.BrowserClick, drive, b.Click)
	on(s, api.BrowserHover, drive, b.Hover)
	on(s, api.BrowserType, drive, b.Type)
	on(s, api.BrowserSelect, drive, b.Select)
	on(s, api.BrowserUpload, drive, b.Upload)
	on(s, api.BrowserPress, drive, b.Press)
	on(s, api.BrowserScroll, drive, b.Scroll)
	on(s, api.BrowserDrag, drive, b.Drag)
	on(s, api.BrowserDialog, drive, b.Dialog)
	on(s, api.BrowserTabs, drive, b.Tabs)
	on(s, api.BrowserResize, drive, b.Resize)
	on(s, api.BrowserWaitFor, drive, b.WaitFor)
	on(s, api.BrowserConsole, drive, b.Console)
	on(s, api.BrowserNetworkFailures, drive, b.NetworkFailures)
	on(s, api.BrowserEvaluate, rule{scope: api.ScopeEvaluate}, b.Evaluate)

	pane := rule{userOnly: true}
	on(s, api.BrowserFrame, pane, b.Frame)
	on(s, api.BrowserFollow, pane, b.Follow)
	on(s, api.BrowserInput, pane, b.Input)
	on(s, api.BrowserPick, pane, b.Pick)
	return nil
}

// browserTabs returns the session's page as a tab, if it has one.
func (s *server) browserTabs(id api.SessionID) []api.Tab {
	page := s.browser.Page(id)
	if page == nil {
		return nil
	}
	return []api.Tab{{Kind: api.TabBrowser, Title: text.Line(text.Shorten(cmp.Or(page.Title, page.URL), maxTabTitle)), State: "idle"}}
}

// addPage puts the session's page on its screen.
func (s *server) addPage(info *api.Info, id api.SessionID) {
	if info.Screen == nil {
		return
	}
	info.Screen.Page = s.browser.Page(id)
	for i, tab := range info.Tabs {
		info.Tabs[i].Visible = tab.Visible || tab.Kind == api.TabBrowser && info.Screen.Focused == api.FocusBrowser
	}
}

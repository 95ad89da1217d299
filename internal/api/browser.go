package api

// The methods on a session's browser. Each acts on the caller's current tab.
const (
	BrowserNavigate        Method[NavigateParams, BrowserAnswer]   = "browser/navigate"
	BrowserBack            Method[Target, BrowserAnswer]           = "browser/back"
	BrowserForward         Method[Target, BrowserAnswer]           = "browser/forward"
	BrowserReload          Method[Target, BrowserAnswer]           = "browser/reload"
	BrowserClose           Method[Target, BrowserAnswer]           = "browser/close"
	BrowserSnapshot        Method[SnapshotParams, BrowserAnswer]   = "browser/snapshot"
	BrowserScreenshot      Method[ScreenshotParams, BrowserAnswer] = "browser/screenshot"
	BrowserClick           Method[ClickParams, BrowserAnswer]      = "browser/click"
	BrowserHover           Method[HoverParams, BrowserAnswer]      = "browser/hover"
	BrowserType            Method[TypeParams, BrowserAnswer]       = "browser/type"
	BrowserSelect          Method[SelectParams, BrowserAnswer]     = "browser/select"
	BrowserUpload          Method[UploadParams, BrowserAnswer]     = "browser/upload"
	BrowserPress           Method[PressParams, BrowserAnswer]      = "browser/press"
	BrowserScroll          Method[ScrollParams, BrowserAnswer]     = "browser/scroll"
	BrowserDrag            Method[DragParams, BrowserAnswer]       = "browser/drag"
	BrowserDialog          Method[DialogParams, BrowserAnswer]     = "browser/dialog"
	BrowserTabs            Method[TabsParams, BrowserAnswer]       = "browser/tabs"
	BrowserResize          Method[ViewportParams, BrowserAnswer]   = "browser/resize"
	BrowserWaitFor         Method[WaitForParams, BrowserAnswer]    = "browser/waitFor"
	BrowserConsole         Method[ConsoleParams, BrowserAnswer]    = "browser/console"
	BrowserNetworkFailures Method[FailuresParams, BrowserAnswer]   = "browser/networkFailures"
	BrowserEvaluate        Method[EvaluateParams, BrowserAnswer]   = "browser/evaluate"
)

// The events of a session's browser.
const (
	// EventBrowserPage carries the [Page] when its address or title has changed.
	EventBrowserPage EventType = "browser.page"
	// EventBrowserClosed says that the browser shows no page any more.
	EventBrowserClosed EventType = "browser.closed"
)

// A BrowserAnswer is plain text in which what came from the page is marked.
type BrowserAnswer struct {
	Text string `json:"text"`
	// JPEG is a screenshot's image.
	JPEG []byte `json:"jpeg,omitempty"`
}

// NavigateParams are the parameters of [BrowserNavigate].
type NavigateParams struct {
	Target
	URL string `json:"url" doc:"A URL, or a path such as /login on this session's dev server"`
}

// SnapshotParams are the parameters of [BrowserSnapshot].
type SnapshotParams struct {
	Target
	Ref    string `json:"ref,omitempty" doc:"Only this element"`
	Find   string `json:"find,omitempty" doc:"Only lines with this text; gives plain text a ref too"`
	Offset int    `json:"offset,omitempty" doc:"Lines to skip"`
	Full   bool   `json:"full,omitempty" doc:"No size limit"`
}

// ScreenshotParams are the parameters of [BrowserScreenshot].
type ScreenshotParams struct {
	Target
	Ref      string `json:"ref,omitempty" doc:""`
	FullPage bool   `json:"full_page,omitempty" doc:""`
	Share    bool   `json:"share,omitempty" doc:"Also show it to the user"`
}

// ClickParams are the parameters of [BrowserClick].
type ClickParams struct {
	Target
	Ref    string `json:"ref" doc:""`
	Double bool   `json:"double,omitempty" doc:""`
	Button string `json:"button,omitempty" doc:"" enum:"left right middle"`
}

// HoverParams are the parameters of [BrowserHover].
type HoverParams struct {
	Target
	Ref string `json:"ref" doc:""`
}

// A FieldText is the text for one field of a page.
type FieldText struct {
	Ref  string `json:"ref" doc:""`
	Text string `json:"text" doc:""`
}

// TypeParams are the parameters of [BrowserType]: Ref and Text, or Fields.
type TypeParams struct {
	Target
	Ref string `json:"ref,omitempty" doc:""`
	// Text is a pointer since leaving it out must not clear the field.
	Text   *string     `json:"text,omitempty" doc:""`
	Fields []FieldText `json:"fields,omitempty" doc:""`
	Submit bool        `json:"submit,omitempty" doc:"Then press Enter"`
}

// SelectParams are the parameters of [BrowserSelect].
type SelectParams struct {
	Target
	Ref    string   `json:"ref" doc:""`
	Values []string `json:"values" doc:"Labels or values"`
}

// UploadParams are the parameters of [BrowserUpload].
type UploadParams struct {
	Target
	Ref   string   `json:"ref" doc:""`
	Paths []string `json:"paths" doc:""`
}

// PressParams are the parameters of [BrowserPress].
type PressParams struct {
	Target
	Key string `json:"key" doc:"Such as Enter, Escape, ArrowDown, Control+a"`
}

// ScrollParams are the parameters of [BrowserScroll].
type ScrollParams struct {
	Target
	Ref string  `json:"ref,omitempty" doc:""`
	DX  float64 `json:"dx,omitempty" doc:""`
	DY  float64 `json:"dy,omitempty" doc:""`
}

// DragParams are the parameters of [BrowserDrag]. Both ends are refs.
type DragParams struct {
	Target
	From string `json:"from" doc:""`
	To   string `json:"to" doc:""`
}

// DialogParams are the parameters of [BrowserDialog].
type DialogParams struct {
	Target
	Accept bool `json:"accept" doc:""`
	// Text answers a prompt. Without it the prompt's own proposal stands.
	Text *string `json:"text,omitempty" doc:"For a prompt"`
}

// TabsParams are the parameters of [BrowserTabs].
type TabsParams struct {
	Target
	Action string `json:"action" doc:"" enum:"list new select close"`
	ID     int    `json:"id,omitempty" doc:""`
}

// ViewportParams are the parameters of [BrowserResize], in CSS pixels.
type ViewportParams struct {
	Target
	Width  int `json:"width" doc:""`
	Height int `json:"height" doc:""`
}

// WaitForParams are the parameters of [BrowserWaitFor]. All that are given must hold at once.
type WaitForParams struct {
	Target
	Text           string  `json:"text,omitempty" doc:""`
	TextGone       string  `json:"text_gone,omitempty" doc:""`
	Selector       string  `json:"selector,omitempty" doc:"CSS"`
	URL            string  `json:"url,omitempty" doc:"Part of the URL"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" doc:"Default 10, at most 60"`
}

// FailuresParams are the parameters of [BrowserNetworkFailures].
type FailuresParams struct {
	Target
	// Since is the cursor from an earlier answer. Without it the answer starts at the last
	// navigation or reload that a caller asked for.
	Since *int `json:"since,omitempty" doc:"Cursor from an earlier answer"`
}

// ConsoleParams are the parameters of [BrowserConsole].
type ConsoleParams struct {
	Target
	// Since is as in [FailuresParams].
	Since *int   `json:"since,omitempty" doc:"Cursor from an earlier answer"`
	Level string `json:"level,omitempty" doc:"The least severe to give" enum:"debug info warning error"`
}

// EvaluateParams are the parameters of [BrowserEvaluate].
type EvaluateParams struct {
	Target
	Script string `json:"script" doc:"An expression; a promise is awaited"`
	Ref    string `json:"ref,omitempty" doc:"Known to the script as element"`
}

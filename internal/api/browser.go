package api

import (
	"fmt"
	"strings"
)

// The methods on a session's browser. Each acts on the caller's current tab, and answers with text in
// which the page's own content is marked as untrusted.
const (
	BrowserNavigate        Method[NavigateParams, Content]   = "browser/navigate"
	BrowserBack            Method[Target, Content]           = "browser/back"
	BrowserForward         Method[Target, Content]           = "browser/forward"
	BrowserReload          Method[Target, Content]           = "browser/reload"
	BrowserClose           Method[Target, Content]           = "browser/close"
	BrowserSnapshot        Method[SnapshotParams, Content]   = "browser/snapshot"
	BrowserScreenshot      Method[ScreenshotParams, Content] = "browser/screenshot"
	BrowserClick           Method[ClickParams, Content]      = "browser/click"
	BrowserHover           Method[HoverParams, Content]      = "browser/hover"
	BrowserType            Method[TypeParams, Content]       = "browser/type"
	BrowserSelect          Method[SelectParams, Content]     = "browser/select"
	BrowserUpload          Method[UploadParams, Content]     = "browser/upload"
	BrowserPress           Method[PressParams, Content]      = "browser/press"
	BrowserScroll          Method[ScrollParams, Content]     = "browser/scroll"
	BrowserDrag            Method[DragParams, Content]       = "browser/drag"
	BrowserDialog          Method[DialogParams, Content]     = "browser/dialog"
	BrowserTabs            Method[TabsParams, Content]       = "browser/tabs"
	BrowserResize          Method[ViewportParams, Content]   = "browser/resize"
	BrowserWaitFor         Method[WaitForParams, Content]    = "browser/waitFor"
	BrowserConsole         Method[ConsoleParams, Content]    = "browser/console"
	BrowserNetworkFailures Method[FailuresParams, Content]   = "browser/networkFailures"
	BrowserEvaluate        Method[EvaluateParams, Content]   = "browser/evaluate"
)

// The events of a session's browser.
const (
	// EventBrowserPage carries the [Page] when its address or title has changed.
	EventBrowserPage EventType = "browser.page"
	// EventBrowserClosed says that the browser shows no page any more.
	EventBrowserClosed EventType = "browser.closed"
)

// NavigateParams are the parameters of [BrowserNavigate].
type NavigateParams struct {
	Target
	URL string `json:"url" doc:"A URL, or a path such as /login on this session's dev server"`
}

// Detail implements [Detailer].
func (p NavigateParams) Detail() string { return "open " + p.URL }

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
	Offset
}

// An Offset is a place in an element, in CSS pixels from its top left corner. A missing coordinate means the middle.
type Offset struct {
	X *float64 `json:"x,omitempty" doc:""`
	Y *float64 `json:"y,omitempty" doc:""`
}

// HoverParams are the parameters of [BrowserHover].
type HoverParams struct {
	Target
	Ref string `json:"ref" doc:""`
	Offset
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
	// Text is a pointer because an empty text clears the page's field, and a missing one must not.
	Text   *string     `json:"text,omitempty" doc:""`
	Fields []FieldText `json:"fields,omitempty" doc:""`
	Append bool        `json:"append,omitempty" doc:""`
	Submit bool        `json:"submit,omitempty" doc:"Then press Enter"`
}

// Detail implements [Detailer]. It leaves the text out, which may be a password.
func (p TypeParams) Detail() string {
	refs := strings.Fields(p.Ref)
	for _, field := range p.Fields {
		refs = append(refs, field.Ref)
	}
	return "type into " + strings.Join(refs, ", ")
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
	// Offset is the place in From, and ToX and ToY are the place in To.
	Offset
	ToX *float64 `json:"to_x,omitempty" doc:""`
	ToY *float64 `json:"to_y,omitempty" doc:""`
}

// DialogParams are the parameters of [BrowserDialog].
type DialogParams struct {
	Target
	Accept bool `json:"accept" doc:""`
	// Text answers a prompt. Without it the prompt's default text is used.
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

// WaitForParams are the parameters of [BrowserWaitFor]. All the given conditions must hold at the same time.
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

// MaxScript is the size in bytes of the longest script. An approval can show a script of this size in full.
const MaxScript = 60 << 10

// Validate implements [Validator].
func (p EvaluateParams) Validate() error {
	if len(p.Script) > MaxScript {
		return Errorf(CodeUsage, "the script is longer than %d KiB; send a shorter one, or have the page load it", MaxScript>>10)
	}
	return nil
}

// Detail implements [Detailer].
func (p EvaluateParams) Detail() string {
	if p.Ref != "" {
		return fmt.Sprintf("on %s: %s", p.Ref, p.Script)
	}
	return p.Script
}

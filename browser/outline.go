package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/secret"
)

const (
	// frameMark starts the line that the page script leaves for a frame's content.
	frameMark = "\x00"
	maxFrames = 40
	// frameLimit keeps one busy frame from holding up the rest of the page.
	frameLimit = 5 * time.Second
	// maxShadowDepth limits how deeply nested closed shadow roots are searched.
	maxShadowDepth = 12

	largeOutline    = 64 << 10
	freeMemoryDelay = 500 * time.Millisecond
)

// An outline is a page as lines of text.
type outline struct {
	lines []string
	// heading is the line with the page's title and address.
	heading string
	origin  string
	// worlds are the documents that the outline covers, the top one first.
	worlds []*world
}

// Snapshot answers with the outline of the page or of one element, or with the lines that contain some text.
func (b *Browser) Snapshot(ctx context.Context, call api.Call, p api.SnapshotParams) (api.Content, error) {
	return b.use(ctx, call, needPage, func(t *turn) error {
		var root element
		var err error
		if p.Ref != "" {
			if root, err = t.resolve(p.Ref); err != nil {
				return err
			}
		}
		find := strings.Join(strings.Fields(p.Find), " ")
		o, err := t.outline(root, find)
		if err != nil {
			return err
		}
		lines, heading := o.lines, o.heading
		brief, isNew := t.briefHeading(o)
		if find != "" {
			lines, heading = matching(lines, find), ""
			if len(lines) == 0 {
				t.show(brief)
				t.note("None of the %d lines holds that text.", len(o.lines))
				return nil
			} else if isNew {
				heading = brief
			}
		} else if p.Ref == "" {
			t.remember(o)
		}
		if p.Offset < 0 || p.Offset > 0 && p.Offset >= len(lines) {
			return fmt.Errorf("offset must be below %d, the number of lines", max(len(lines), 1))
		}
		budget := outlineBudget
		if p.Full {
			budget, t.whole = fullBudget, true
		}
		t.showLines(heading, lines, p.Offset, budget)
		return nil
	})
}

func (t *turn) showLines(heading string, lines []string, offset, budget int) {
	part := fit(lines[offset:], budget-len(heading))
	if heading != "" {
		t.show(heading)
	}
	t.show(part...)
	if end := offset + len(part); end < len(lines) {
		t.note("Lines %d-%d of %d. For more: browser_snapshot with offset=%d, find or ref.", offset+1, end, len(lines), end)
	} else if len(lines) == 0 {
		t.note("The page shows nothing.")
	}
}

// remember stores o as the outline that the caller's next changes are compared with, and returns the
// previous one.
func (t *turn) remember(o *outline) (last *outline) {
	t.b.locked(func() {
		if t.caller.tab == t.tab {
			last, t.caller.lastOutline = t.caller.lastOutline, o
		}
	})
	return last
}

// matching returns the lines that contain find, each with its heading and the line after it.
func matching(lines []string, find string) (found []string) {
	find = strings.ToLower(find)
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(find)
	heading, last := -1, -1
	add := func(i int) {
		if i <= last || i >= len(lines) {
			return
		}
		if i > last+1 && last >= 0 {
			found = append(found, "…")
		}
		found, last = append(found, strings.TrimLeft(lines[i], " ")), i
	}
	for i, line := range lines {
		line = strings.ToLower(strings.TrimLeft(line, " "))
		if strings.HasPrefix(line, "heading ") {
			heading = i
		}
		if strings.Contains(line, find) || strings.Contains(line, escaped) {
			add(heading)
			add(i)
			if !strings.HasPrefix(line, "row ") {
				add(i + 1)
			}
		}
	}
	return found
}

// outline returns the outline of the page, or of root if that is set. Text that contains find also gets refs.
func (t *turn) outline(root element, find string) (*outline, error) {
	for tries := 0; ; tries++ {
		o, err := t.outlineOnce(root, find)
		if !errors.Is(err, errChanged) || root.world != nil || tries == 3 {
			return o, err
		}
		if err := t.awaitLoad(); err != nil {
			return nil, err
		}
	}
}

func (t *turn) outlineOnce(root element, find string) (*outline, error) {
	var err error
	if root.world == nil {
		if root.world, err = t.worldOf(t.ctx, t.topFrame(), element{}); err != nil {
			return nil, err
		}
	}
	o := &outline{}
	if o.lines, err = t.linesOf(t.ctx, o, root, find); err != nil {
		return nil, err
	}
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	// The tab may have navigated since the turn began.
	if !readable(t.url) {
		return nil, errChanged
	}
	o.heading, o.origin = t.headingLocked(), originOf(t.url)
	if t.unreachable {
		o.lines = nil
	}
	return o, nil
}

func (t *tab) headingLocked() string {
	page := t.pageLocked()
	heading := fmt.Sprintf("page %q %s", page.Title, page.URL)
	if t.status >= 400 {
		heading += fmt.Sprintf(" status=%d", t.status)
	} else if t.unreachable {
		heading += " did not load"
	}
	return heading
}

// linesOf returns the lines of one document, with those of its frames in their places.
func (t *turn) linesOf(ctx context.Context, o *outline, root element, find string) ([]string, error) {
	o.worlds = append(o.worlds, root.world)
	all, err := t.walk(ctx, root, find)
	if err != nil || all == "" {
		return nil, err
	}
	own := maskOutline(secret.From(ctx), strings.Split(t.maskLinks(all), "\n"))
	if !strings.Contains(all, frameMark) {
		return own, nil
	}
	var lines []string
	for _, line := range own {
		indent, number, isFrame := strings.Cut(line, frameMark)
		if !isFrame {
			lines = append(lines, line)
			continue
		}
		ref, _ := strconv.Atoi(number)
		inner, err := t.frameLines(ctx, o, element{root.world, ref}, find)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			inner = []string{"(not read: take a snapshot with this frame's ref)"}
		}
		for _, each := range inner {
			lines = append(lines, indent+each)
		}
	}
	return lines, nil
}

func (t *turn) frameLines(ctx context.Context, o *outline, owner element, find string) ([]string, error) {
	if len(o.worlds) > maxFrames {
		return nil, errors.New("too many frames")
	}
	ctx, cancel := context.WithTimeout(ctx, frameLimit)
	defer cancel()
	node, err := owner.node(ctx)
	if err != nil || node.FrameID == "" {
		return nil, err
	}
	w, err := t.worldOf(ctx, node.FrameID, owner)
	if err != nil {
		return nil, err
	}
	return t.linesOf(ctx, o, element{world: w}, find)
}

// walk has the page script outline one document. It repeats that while new closed shadow roots are found.
func (t *turn) walk(ctx context.Context, root element, find string) (string, error) {
	for depth := 0; ; depth++ {
		var got struct {
			Text, Title string
			Hosts       int // the number of elements that may have a closed shadow root
		}
		if err := root.callNumbering(ctx, &got, "outline", root.ref, find); err != nil {
			return "", err
		}
		if len(got.Text) > largeOutline {
			t.b.freeMemory.Reset(freeMemoryDelay)
		}
		t.b.locked(func() {
			if t.worlds[t.topFrame()] == root.world {
				t.title = got.Title
				t.refreshLocked()
			}
		})
		if got.Hosts == 0 || depth == maxShadowDepth {
			return got.Text, nil
		}
		if found, err := root.adoptClosedRoots(ctx); err != nil || !found {
			return got.Text, err
		}
	}
}

// adoptClosedRoots finds the closed shadow roots of the elements that the page script listed, and gives them to
// the script.
func (w *world) adoptClosedRoots(ctx context.Context) (found bool, err error) {
	hosts, err := w.invoke(ctx, map[string]any{"serializationOptions": map[string]any{
		"serialization": "deep", "maxDepth": 1, "additionalParameters": map[string]any{"maxNodeDepth": 0, "includeShadowTree": "all"},
	}}, "hosts")
	if err != nil {
		return false, err
	}
	w.release(hosts.ObjectID)
	var list struct {
		Value []struct {
			Value struct {
				ShadowRoot *struct {
					Value struct{ BackendNodeID proto.DOMBackendNodeID }
				}
			}
		}
	}
	if err := json.Unmarshal(hosts.Deep, &list); err != nil {
		return false, err
	}
	for _, host := range list.Value {
		if host.Value.ShadowRoot == nil {
			continue
		}
		root, err := proto.DOMResolveNode{BackendNodeID: host.Value.ShadowRoot.Value.BackendNodeID, ExecutionContextID: w.context}.Call(w.client(ctx))
		if err != nil {
			continue // It has been removed.
		}
		err = w.call(ctx, nil, "adopt", remote{ObjectID: root.Object.ObjectID})
		w.release(root.Object.ObjectID)
		if err != nil {
			return false, err
		}
		found = true
	}
	return found, nil
}

package browser

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// Chromium draws the list of a select, a calendar or a file dialog outside the page, so a browser pane's image does not
// show them. This file turns each of these pop-ups into a question for the editor.

// A scope holds JavaScript objects of one frame's isolated world, until it is released.
type scope struct {
	tab     *tab
	session proto.TargetSessionID
	context proto.RuntimeExecutionContextID
	group   string
}

func (t *tab) scopeOf(ctx context.Context, session proto.TargetSessionID, frame proto.PageFrameID) (*scope, error) {
	s := &scope{tab: t, session: session, group: rand.Text()}
	t.profile.b.locked(func() {
		for _, each := range t.profile.b.targets {
			if string(each.targetID) == string(frame) {
				s.session = each.session
			}
		}
	})
	made, err := proto.PageCreateIsolatedWorld{FrameID: frame, WorldName: worldName}.Call(s.client(ctx))
	if err != nil {
		return nil, err
	}
	s.context = made.ExecutionContextID
	return s, nil
}

func (s *scope) client(ctx context.Context) proto.Client { return s.tab.process.On(ctx, s.session) }

func (s *scope) release() {
	s.tab.process.Post(s.session, proto.RuntimeReleaseObjectGroup{ObjectGroup: s.group})
}

// call runs a JavaScript function. Each argument is a [remote] object or a plain value. The result holds either an
// object's id or a value.
func (s *scope) call(ctx context.Context, function string, args ...any) (remote, error) {
	form := map[string]any{"functionDeclaration": function, "objectGroup": s.group, "executionContextId": s.context}
	arguments := []any{}
	for _, arg := range args {
		if _, ok := arg.(remote); !ok {
			arg = map[string]any{"value": arg}
		}
		arguments = append(arguments, arg)
	}
	form["arguments"] = arguments
	data, err := s.tab.process.Call(ctx, string(s.session), "Runtime.callFunctionOn", form)
	var got struct {
		Result           remote
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err == nil && got.ExceptionDetails != nil {
		err = errors.New(exceptionText(got.ExceptionDetails))
	}
	return got.Result, err
}

func (s *scope) resolve(ctx context.Context, node proto.DOMBackendNodeID) (remote, error) {
	got, err := proto.DOMResolveNode{BackendNodeID: node, ObjectGroup: s.group, ExecutionContextID: s.context}.Call(s.client(ctx))
	if err != nil {
		return remote{}, err
	}
	return remote{ObjectID: got.Object.ObjectID}, nil
}

// A picker is what one of the functions in page/pickers.js returns.
type picker struct {
	*scope
	object   remote
	Question api.PageQuestion
}

// pickerBy calls a function of page/pickers.js, and returns the picker that it makes, or nil.
func (s *scope) pickerBy(ctx context.Context, function string, args ...any) (*picker, error) {
	object, err := s.call(ctx, "(...args) => "+script(function, "pickers")+"(...args)", args...)
	if err != nil || object.ObjectID == "" {
		return nil, err
	}
	described, err := s.call(ctx, "picker => JSON.stringify(picker)", object)
	if err != nil {
		return nil, err
	}
	p, data := &picker{scope: s, object: object}, ""
	if err := json.Unmarshal(described.Value, &data); err != nil {
		return nil, err
	}
	return p, json.Unmarshal([]byte(data), p)
}

func (p *picker) take(ctx context.Context, answer string) error {
	got, err := p.call(ctx, "(picker, answer) => picker.take(answer)", p.object, answer)
	var refusal string
	_ = json.Unmarshal(got.Value, &refusal) // There is no value if the answer was taken.
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil || refusal == "gone":
		return errNoQuestion
	case refusal != "":
		return api.Errorf(api.CodeUsage, "the field does not take %s: %s", quoted(answer, 80), refusal)
	}
	return nil
}

// closePopup closes Chromium's own pop-up, which would take the user's keys. A pop-up ignores Escape until it has been
// drawn, so the key may have to be pressed again. The page itself must not receive Escape, so closePopup checks before
// each press that the pop-up is still open.
func (p *picker) closePopup(ctx context.Context) {
	ctx, done := p.tab.profile.b.whileAnswering(ctx, p.tab, inputLimit)
	defer done()
	escape := stroke{KeyInfo: input.KeyInfo{Key: "Escape", Code: "Escape", KeyCode: 27}}.down()
	for {
		open, err := p.call(ctx, "picker => picker.isOpen?.()", p.object)
		if err != nil || string(open.Value) != "true" {
			return
		}
		_, _ = p.tab.process.Call(ctx, string(p.tab.session), escape.ProtoReq(), escape) // The next check fails too.
	}
}

// An opener is the click, at X, or the key that may have opened a picker.
type opener struct {
	X   float64 `json:"x"`
	Key string  `json:"key"`
}

// findPicker follows the focus down through a frame's shadow roots and inner frames, and returns the first open picker.
func (t *tab) findPicker(ctx context.Context, session proto.TargetSessionID, frame proto.PageFrameID, by opener) (found *picker, _ error) {
	s, err := t.scopeOf(ctx, session, frame)
	if err != nil {
		return nil, err
	}
	defer func() {
		if found == nil || found.scope != s {
			s.release()
		}
	}()
	root, err := s.call(ctx, "() => document")
	for err == nil {
		if p, err := s.pickerBy(ctx, "openPicker", root, by); p != nil || err != nil {
			return p, err
		}
		focused, failure := s.call(ctx, "root => root.activeElement", root)
		if failure != nil || focused.ObjectID == "" {
			return nil, failure
		}
		described, failure := proto.DOMDescribeNode{ObjectID: focused.ObjectID}.Call(s.client(ctx))
		if failure != nil {
			return nil, failure
		}
		node := described.Node
		if node.FrameID != "" && node.FrameID != frame {
			var left float64
			if got, err := s.call(ctx, "frame => frame.getBoundingClientRect().x", focused); err != nil || json.Unmarshal(got.Value, &left) != nil {
				return nil, err
			}
			by.X -= left
			return t.findPicker(ctx, s.session, node.FrameID, by)
		}
		i := slices.IndexFunc(node.ShadowRoots, func(n *proto.DOMNode) bool { return n.ShadowRootType != proto.DOMShadowRootTypeUserAgent })
		if i < 0 {
			return nil, nil
		}
		root, err = s.resolve(ctx, node.ShadowRoots[i].BackendNodeID)
	}
	return nil, err
}

// offerPicker checks whether the user's click or key has opened a pop-up. If so, it closes the pop-up and asks the user
// through the editor instead.
func (t *tab) offerPicker(ctx context.Context, by opener) {
	b := t.profile.b
	loads := read(b, func() int { return t.loads })
	p, err := t.findPicker(ctx, t.session, t.topFrame(), by)
	if p == nil || err != nil { // The click may have replaced the document.
		return
	}
	p.closePopup(ctx)
	b.locked(func() {
		if t.loads != loads || !t.userActiveLocked() {
			return
		}
		t.askLocked(p.Question, func(ctx context.Context, a api.PageAnswer) error {
			if a.Cancel {
				return nil
			}
			return p.take(ctx, a.Text)
		})
	})
}

// chooserOpenedLocked asks the user for files, if the user has just clicked. One click opens one chooser.
func (t *tab) chooserOpenedLocked(c *chooser) {
	t.chooser = c
	if !t.userActiveLocked() || t.user.chosen {
		return
	}
	t.user.chosen = true
	b, loads := t.profile.b, t.loads
	b.background(func(ctx context.Context) {
		s, err := t.scopeOf(ctx, c.session, c.FrameID)
		if err != nil {
			return
		}
		field, err := s.resolve(ctx, c.BackendNodeID)
		if err != nil {
			return
		}
		if p, err := s.pickerBy(ctx, "filePicker", field); err == nil {
			b.locked(func() {
				if t.loads == loads {
					t.askLocked(p.Question, func(ctx context.Context, a api.PageAnswer) error { return p.takeFiles(ctx, field, a) })
				}
			})
		}
	})
}

func (p *picker) takeFiles(ctx context.Context, field remote, a api.PageAnswer) error {
	if a.Cancel {
		return p.take(ctx, "cancelled")
	}
	if len(a.Files) == 0 || len(a.Files) > 1 && p.Question.Kind != api.PageAsksFiles {
		return api.Errorf(api.CodeUsage, "the page does not take %d files here", len(a.Files))
	}
	paths, err := p.tab.profile.pathsOf(a.Files)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.IsDir() != (p.Question.Kind == api.PageAsksFolder) {
			return api.Errorf(api.CodeUsage, "the page asks for a %s, and %s is none", map[bool]string{true: "folder", false: "file"}[p.Question.Kind == api.PageAsksFolder], quoted(path, 200))
		}
	}
	if err := p.take(ctx, ""); err != nil {
		return err
	}
	if err := (proto.DOMSetFileInputFiles{Files: paths, ObjectID: field.ObjectID}).Call(p.client(ctx)); err != nil {
		return fmt.Errorf("giving the page the file: %w", err)
	}
	return nil
}

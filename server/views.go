package server

import (
	"context"
	"path/filepath"
	"time"

	"thole/editor/view"
	"thole/internal/api"
	"thole/session/review"
)

func (s *server) wireComments(context.Context) error {
	s.comments = review.New(filepath.Join(s.Folders.Data, commentsFolder), s.bus)
	on(s, api.CommentList, rule{userOnly: true}, s.comments.List)
	on(s, api.CommentPut, rule{userOnly: true}, s.comments.Put)
	on(s, api.CommentDelete, rule{userOnly: true}, s.comments.Delete)
	return nil
}

func (s *server) wireViews(context.Context) error {
	views := view.New(s.dispatchForView, time.Now)
	on(s, api.ViewWatch, rule{userOnly: true}, views.Watch)
	on(s, api.ViewPage, rule{userOnly: true}, views.Page)
	on(s, api.ViewAct, rule{userOnly: true}, views.Act)
	on(s, api.ViewReply, rule{userOnly: true}, views.Reply)
	on(s, api.ViewComplete, rule{userOnly: true}, views.Complete)
	return nil
}

// dispatchForView admits a call that a view makes for its user, under the rules of that user's own calls.
func (s *server) dispatchForView(ctx context.Context, caller api.Caller, method string, params []byte, stream func(any) error) (any, error) {
	p := &peer{s: s, caller: caller}
	return p.dispatch(ctx, caller, method, params, stream)
}

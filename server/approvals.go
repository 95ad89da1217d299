package server

import (
	"context"
	"fmt"
	"time"

	"thole/internal/api"
	"thole/session/consent"
)

// settling is how long after the daemon's start a call waits for a first window. The editors that
// were open all along find a new daemon within a fraction of it.
const settling = time.Second

func (s *server) wireApprovals(ctx context.Context) error {
	settled, cancel := context.WithTimeout(ctx, settling)
	s.onClose(func() error { cancel(); return nil })
	s.approvals = consent.New(consent.Options{DB: s.db, Bus: s.bus, Session: s.sessions.Get, Recheck: s.recheck, After: s.After, Settled: settled.Done(),
		Alert: func(session api.Session, r api.Request) {
			if !s.windows.Watched(session) {
				s.desktop.Notify(r.Title, fmt.Sprintf("%s/%s: %s", r.Project, r.Session, r.Details[0]))
			}
		}})

	on(s, api.ApprovalList, rule{userOnly: true}, s.approvals.List)
	on(s, api.ApprovalWatch, rule{userOnly: true}, s.approvals.Watch)
	on(s, api.ApprovalAnswer, rule{userOnly: true}, s.approvals.Answer)
	on(s, api.ConsentList, rule{}, s.approvals.Consents)
	on(s, api.ConsentGrant, rule{userOnly: true}, s.approvals.Grant)
	on(s, api.ConsentRevoke, rule{userOnly: true}, s.approvals.Revoke)
	on(s, api.InstallCheck, rule{userOnly: true}, func(context.Context, api.Call, api.None) (api.None, error) { return api.None{}, nil })
	return nil
}

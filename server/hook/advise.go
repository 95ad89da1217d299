package hook

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"thole/internal/paths"
	"thole/internal/text"
	"thole/session/agent"
)

const (
	// adviceLimit is how long after a hook's start its advice must be ready. The hook itself gives up after two seconds.
	adviceLimit = 1600 * time.Millisecond
	// maxRefusals limits the refusals that are remembered, because an agent that is killed never ends its turn.
	maxRefusals = 4096
)

// Editors are the user's editor windows.
type Editors interface {
	// Unsaved returns the real paths of those files that lie below dir and have unsaved changes.
	Unsaved(ctx context.Context, dir string, paths []string) []string
	// Warn shows a message in the windows in which one of the paths is unsaved.
	Warn(ctx context.Context, paths []string, message string)
}

// An adviser looks at one stage of a turn, for every agent alike. It must return soon after its context ends.
type adviser func(ctx context.Context, instance agent.Instance, conversation string, m moment) advice

// advisers lists who looks at a stage, in order. A refusal ends the list.
func (h *Hooks) advisers(at stage) []adviser {
	return map[stage][]adviser{
		atPrompt:   {h.beginTurn, h.tellNewErrors},
		beforeEdit: {h.refuseIfUnsaved, h.noteOldErrors},
		afterEdit:  {h.findNewErrors, h.tellNewErrors},
		afterTool:  {h.warmServers, h.tellNewErrors},
		atTurnEnd:  {h.endTurn},
	}[at]
}

// advise returns what a hook prints. If the dialect's output is nil or advice, the advisers add to it. Any other output
// is returned unchanged.
func (h *Hooks) advise(ctx context.Context, e event, began time.Time, output any) any {
	all, isAdvice := output.(advice)
	if output != nil && !isAdvice {
		return output
	}
	m := momentOf(e)
	advisers := h.advisers(m.stage)
	if len(advisers) == 0 {
		return all.output(e)
	}
	instance, found := h.instanceOf(e)
	ctx, cancel := context.WithDeadline(ctx, began.Add(adviceLimit))
	defer cancel()
	for _, advise := range advisers {
		if found && all.refusal == "" {
			all = all.and(advise(ctx, instance, e.Agent+" "+e.report().Conversation, m))
		}
	}
	return all.output(e)
}

func (h *Hooks) beginTurn(ctx context.Context, instance agent.Instance, conversation string, _ moment) advice {
	h.refusals.forget(conversation)
	return advice{context: h.Notices.Take(ctx, instance.Session, conversation)}
}

func (h *Hooks) endTurn(ctx context.Context, instance agent.Instance, conversation string, _ moment) advice {
	h.refusals.forget(conversation)
	h.Notices.TurnEnded(ctx, instance.Session, conversation)
	return advice{}
}

// refuseIfUnsaved refuses the first edit in a turn of a file that has unsaved changes.
func (h *Hooks) refuseIfUnsaved(ctx context.Context, instance agent.Instance, conversation string, m moment) advice {
	unsaved := h.refusals.first(conversation, h.Editors.Unsaved(ctx, instance.Session.Dir, m.files))
	if len(unsaved) == 0 {
		return advice{}
	}
	var names []string
	for _, path := range unsaved {
		name, _ := paths.Relative(instance.Session.Dir, path)
		names = append(names, strconv.Quote(text.Elide(name, 200)))
	}
	named := text.Shorten(strings.Join(names, ", "), 1000)
	h.Editors.Warn(ctx, unsaved, fmt.Sprintf("%s was stopped from editing %s, which you have not saved. Save now: its next try goes ahead.", instance.Name, named))
	h.Alert(instance.Session, instance.Name+" wants to edit a file that you have not saved", ": "+named)
	return advice{refusal: fmt.Sprintf("Thole stopped this edit, and nothing was changed: the user has unsaved changes in %s, and has been told. "+
		"Do other work first, or ask the user to save. Then read the file again. Another try in this turn is not stopped.", named)}
}

// refusals remembers the files whose edit each conversation has been refused in its present turn.
type refusals struct {
	mu  sync.Mutex
	all []refusal
}

type refusal struct{ conversation, path string }

// first returns the files that have not been refused in this turn yet, and records them as refused.
func (s *refusals) first(conversation string, files []string) (fresh []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range files {
		if !slices.Contains(s.all, refusal{conversation, path}) {
			s.all = append(s.all[max(len(s.all)+1-maxRefusals, 0):], refusal{conversation, path})
			fresh = append(fresh, path)
		}
	}
	return fresh
}

func (s *refusals) forget(conversation string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(each refusal) bool { return each.conversation == conversation })
}

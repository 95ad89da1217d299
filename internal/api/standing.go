package api

import (
	"fmt"
	"strings"
)

// SessionStandings is like [SessionList], but it looks at each session's files and commits, which takes longer.
const SessionStandings Method[None, []ListedSession] = "session/standings"

// A ListedSession is a session with its standing.
type ListedSession struct {
	Session
	Standing
}

// A Standing says how a session's work relates to the branch that it will land in, and to the other sessions.
type Standing struct {
	// Target is the branch that the session is compared with, such as main. It is empty if there is none.
	Target string `json:"target,omitempty"`
	// Ahead counts the commits that only the session has, and Behind those that only the target has.
	Ahead  int `json:"ahead"`
	Behind int `json:"behind"`
	// Dirty says that there is uncommitted work.
	Dirty bool `json:"dirty"`
	// Merged says that the session has made commits and that the target has them all, perhaps squashed or rebased.
	Merged bool    `json:"merged"`
	Paused *Paused `json:"paused,omitempty"`
	// Conflicts lists the conflict with the target first, and then those with other sessions. An agent is
	// told only of the conflict with the target.
	Conflicts []Conflict `json:"conflicts"`
	// Unknown says why the standing is incomplete, if git has failed.
	Unknown string `json:"unknown,omitempty"`
}

// Paused describes a git operation that has stopped halfway.
type Paused struct {
	// Operation is rebase, merge, cherry-pick, revert or am. It is "sync" if a sync met a conflict while it
	// put the uncommitted work back.
	Operation string `json:"operation"`
	// Branch is the branch that it works on, even while HEAD is detached.
	Branch string `json:"branch,omitempty"`
	// Files are those that still have conflicts.
	Files []string `json:"files"`
}

// A Conflict names the files that would conflict in a merge with the target or with another session.
type Conflict struct {
	// With is the name of the target or of the session.
	With string `json:"with"`
	// SessionID is missing for the target.
	SessionID SessionID `json:"session_id,omitzero"`
	Files     []string  `json:"files"`
}

// Party names the other side so that a branch and a session of one name can be told apart.
func (c Conflict) Party() string {
	if c.SessionID != 0 {
		return "session " + c.With
	}
	return c.With
}

// String returns a phrase such as "conflicts with main in a.go, b.go".
func (c Conflict) String() string { return "conflicts with " + c.Party() + " in " + someFiles(c.Files) }

// String returns a phrase such as "rebase paused in a.go".
func (p Paused) String() string {
	if len(p.Files) == 0 {
		return p.Operation + " paused"
	}
	return p.Operation + " paused in " + someFiles(p.Files)
}

func someFiles(files []string) string {
	const most = 3
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, ", ")
}

// Phrases describes the standing in words, the most urgent first. There are none for an untouched session.
func (s Standing) Phrases() []string {
	var phrases []string
	add := func(applies bool, phrase string) {
		if applies {
			phrases = append(phrases, phrase)
		}
	}
	if s.Paused != nil {
		phrases = append(phrases, s.Paused.String())
	}
	for _, c := range s.Conflicts {
		phrases = append(phrases, c.String())
	}
	add(s.Merged, "merged into "+s.Target)
	add(s.Ahead > 0 && !s.Merged, fmt.Sprintf("%d ahead of %s", s.Ahead, s.Target))
	add(s.Behind > 0 && !s.Merged, fmt.Sprintf("%d behind %s", s.Behind, s.Target))
	add(s.Dirty, "uncommitted work")
	add(s.Unknown != "", "not fully known: "+s.Unknown)
	return phrases
}

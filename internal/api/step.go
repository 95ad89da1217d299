package api

import (
	"context"
	"strings"
)

// A BrowserStep is a browser call's place among the steps of one MCP call. The zero value is a call on its own.
type BrowserStep struct {
	// Preceded says that other steps ran before this one, and their changes to the page are yet to be shown.
	Preceded bool
	// Followed says that a later step will show the page, so this one need not.
	Followed bool
	// Quiet says that the caller wants to see the page's changes only if a step fails.
	Quiet bool
}

type stepKey struct{}

// WithStep marks a call as a step.
func WithStep(ctx context.Context, s BrowserStep) context.Context {
	return context.WithValue(ctx, stepKey{}, s)
}

// StepOf returns what [WithStep] was given.
func StepOf(ctx context.Context) BrowserStep {
	s, _ := ctx.Value(stepKey{}).(BrowserStep)
	return s
}

// MaxWaitSeconds is the longest timeout of [BrowserWaitFor].
const MaxWaitSeconds = 60

// Validate implements [Validator].
func (p WaitForParams) Validate() error {
	if strings.TrimSpace(p.Text+p.TextGone+p.Selector+p.URL) == "" {
		return Errorf(CodeUsage, "give text, text_gone, selector or url")
	}
	if p.TimeoutSeconds < 0 || p.TimeoutSeconds > MaxWaitSeconds {
		return Errorf(CodeUsage, "timeout_seconds must be from 0 to %d", MaxWaitSeconds)
	}
	return nil
}

// Validate implements [Validator].
func (p TypeParams) Validate() error {
	one := p.Ref != "" && p.Text != nil && len(p.Fields) == 0
	several := p.Ref == "" && (p.Text == nil || *p.Text == "") && len(p.Fields) > 0 // Some models send an empty text along with fields.
	if !one && !several {
		return Errorf(CodeUsage, "give either ref and text, or fields")
	}
	return nil
}

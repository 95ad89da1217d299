package api

import (
	"errors"
	"fmt"
)

// A Code classes a failure. Its value is the command line's exit code.
type Code int

// The classes of failure.
const (
	CodeFailed       Code = 1
	CodeUsage        Code = 2
	CodeUnavailable  Code = 3 // no daemon, or a time-out
	CodeUnauthorized Code = 4
)

// An Error is a failure that keeps its class across the wire. Any other error is [CodeFailed].
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error of the given class.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the class of err.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return CodeFailed
}

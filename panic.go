package hba2c

import (
	"fmt"
	"runtime/debug"
)

// catchPanic, when deferred, turns a panic in the user's code into an error,
// so that the work done so far can still be saved.
func catchPanic(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("the environment panicked: %v\n\n%s", r, debug.Stack())
	}
}

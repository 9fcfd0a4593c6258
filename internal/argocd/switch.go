package argocd

import (
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/report"
)

// Switch decides, at each departure, whether to do as Argo CD does.
type Switch struct {
	On  bool // The caller has asked for what a stock Argo CD would give.
	Log *report.Log
}

// Refuses is called where an addition is about to be used. If the switch is on,
// it logs an error and returns true. The detail, if any, says what was written.
func (s Switch) Refuses(at report.Place, addition Addition, detail string) bool {
	if s.On {
		problem := s.Log.Errorf(diag.Addition, at, "stock Argo CD refuses %s", addition)
		problem.Hint, problem.Cause = detail, addition
	}
	return s.On
}

// Reproduces is called where a result is about to differ from Argo CD's. If the
// switch is on it returns true, and the caller gives Argo CD's result. If not,
// it logs a warning that begins with the given description of our result.
func (s Switch) Reproduces(at report.Place, difference Difference, format string, args ...any) bool {
	if !s.On && !s.Log.Repeats(at, string(difference)) {
		s.Log.Warnf(diag.Difference, at, format+", but "+string(difference), args...)
	}
	return s.On
}

// Varies is called where Argo CD leaves something to chance that is fixed here.
// No result can then stand for Argo CD's, so if the switch is on it warns.
func (s Switch) Varies(at report.Place, format string, args ...any) {
	if s.On && !s.Log.Repeats(at, format) {
		s.Log.Warnf(diag.Volatile, at, "in Argo CD, "+format+" changes from run to run", args...)
	}
}

// CannotReproduce is called where Argo CD's result is an accident of its code that
// this library does not imitate. If the switch is on it logs an error and returns
// true, so that no result passes for Argo CD's when it may not be.
func (s Switch) CannotReproduce(at report.Place, what string) bool {
	if s.On {
		s.Log.Errorf(diag.Difference, at, "what stock Argo CD gives cannot be reproduced for %s", what)
	}
	return s.On
}

// RoundsLongNumbers is given data that has just been copied for a row. If the switch
// is on, it rounds the numbers as Argo CD does. The warning of [LongNumber] waits
// until such a number is used.
func (s Switch) RoundsLongNumbers(copied any) {
	if s.On {
		data.RoundLong(copied)
	}
}

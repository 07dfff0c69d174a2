package check

import (
	"slices"

	"kguard/internal/status"
	"kguard/internal/verdict"
)

// judge gets the verdict on each route, and adds to the report what status would say of them.
func (r *subject) judge(report *Report) (err error) {
	if r.verdicts, err = r.ev.Routes(); err != nil {
		return err
	}
	report.Routes, report.Warnings = status.RoutesOf(r.ev, r.verdicts), r.ev.Warnings(r.verdicts)
	report.open = slices.ContainsFunc(r.verdicts, func(v verdict.Verdict) bool { return v.Outcome == verdict.Unknown })
	report.Intent, err = status.IntentOf(r.ev)
	return err
}

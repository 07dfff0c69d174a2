package status

import (
	"kguard/internal/process"
	"kguard/internal/store"
)

// Daemon is whether the daemon runs, and what it has to tell.
type Daemon struct {
	Running  bool            `json:"running"`
	PID      int             `json:"pid,omitempty"`
	Last     *store.Change   `json:"last,omitempty"`
	Warnings []store.Warning `json:"warnings"`
	Problems []string        `json:"problems"`
}

func daemon(records store.Store) Daemon {
	record, _ := records.Daemon() // a damaged record says nothing
	d := Daemon{Last: record.Last, Warnings: []store.Warning{}, Problems: []string{}}
	if p, err := process.Find(record.PID); err == nil && p.ID() == record.Process {
		d.Running, d.PID = true, record.PID
		d.Warnings, d.Problems = append(d.Warnings, record.Warnings...), append(d.Problems, record.Problems...)
	}
	return d
}

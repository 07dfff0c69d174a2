package daemon

import (
	"context"
	"time"

	"kguard/internal/kubeconfig/overlay"
)

// collector is the job that brings home, and so guards, what tools write while exec or env sets their context.
type collector struct {
	*daemon
	retry backoff
}

func (d *daemon) overlays() overlay.Dir { return overlay.Dir(d.store.OverlaysDir()) }

func (c *collector) run(context.Context) time.Duration {
	if err := c.overlays().Collect(c.store, c.self); err != nil {
		c.journal.report("collect", []problem{{cannotEdit, c.store.OverlaysDir(), err.Error()}})
		return c.retry.next(time.Minute)
	}
	c.journal.report("collect", nil)
	c.retry = 0
	return 0
}

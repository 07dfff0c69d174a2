package overlay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
)

const (
	// lifetime is how long an overlay is kept though its owner has ended, for what that left running.
	// Without its overlay, a process would fall back on the user's own current context.
	lifetime = 7 * 24 * time.Hour
	lockWait = 10 * time.Second
)

// Collect moves the entries that tools have written to any overlay into the user's own files, where
// the program kguard guards them. It removes the overlays that have had their time.
func (d Dir) Collect(records store.Store, kguard string) (err error) {
	// The newest goes first, so that an older version of an entry finds that it has been overtaken.
	overlays := d.all()
	written := map[Overlay]time.Time{}
	for _, o := range overlays {
		written[o] = modified(o.Kubeconfig())
	}
	slices.SortFunc(overlays, func(a, b Overlay) int { return written[b].Compare(written[a]) })
	for _, o := range overlays {
		if written[o].After(unwritten) {
			if failure := o.collect(records, kguard); failure != nil {
				err = errors.Join(err, fmt.Errorf("the entries in %s stay there for now: %w", o.Kubeconfig(), failure))
				continue
			}
		}
		if time.Since(modified(string(o))) > lifetime && !o.ownerLives() {
			_ = os.RemoveAll(string(o)) // it holds nothing
		}
	}
	return err
}

// Empty collects, and then drops the copies from the overlays in a list, so that none hides a change to the user's own files.
func (d Dir) Empty(records store.Store, kguard string, paths []string) error {
	if !slices.ContainsFunc(paths, d.has) {
		return nil
	}
	err := d.Collect(records, kguard)
	for _, path := range paths {
		if !d.has(path) {
			continue
		}
		copies := lines(Overlay(filepath.Dir(path)).copiesFile())
		_, editErr := kubeconfig.Edit(path, func(doc *kubeconfig.Document) error {
			for _, name := range doc.Names(kubeconfig.KindCluster) {
				if isCopy(doc, name, copies) {
					doc.Take(kubeconfig.KindCluster, name)
				}
			}
			return nil
		})
		err = errors.Join(err, editErr)
	}
	return err
}

// InUse returns the kubeconfigs of the overlays whose owners still run.
func (d Dir) InUse() (paths []string) {
	for _, o := range d.all() {
		if o.ownerLives() {
			paths = append(paths, o.Kubeconfig())
		}
	}
	return paths
}

func (o Overlay) ownerLives() bool {
	var pid int
	name := filepath.Base(string(o))
	_, _ = fmt.Sscanf(name, "%d-", &pid) // no process has the ID 0
	owner, err := process.Find(pid)
	return err == nil && strings.HasPrefix(name, owner.ID()+"-")
}

func (o Overlay) collect(records store.Store, kguard string) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	unlock, err := safefile.Lock(ctx, string(o))
	if err != nil {
		return err
	}
	defer unlock()
	_, err = kubeconfig.Edit(o.Kubeconfig(), func(doc *kubeconfig.Document) error {
		m := move{
			records: records,
			kguard:  kguard,
			home:    lines(o.homeFile()),
			seen:    lines(o.seenFile()),
			written: modified(o.Kubeconfig()),
			current: doc.Config.CurrentContext,
			context: doc.Config.Contexts[doc.Config.CurrentContext],
		}
		entries, err := o.takeWritten(doc)
		if err != nil || len(entries) == 0 {
			return err
		}
		// They are home before the overlay is saved without them, so that a failure loses none.
		moved, err := m.bringHome(entries)
		return errors.Join(err, o.remember(doc, moved))
	})
	return err
}

// takeWritten takes all but the copies out of the overlay's document.
func (o Overlay) takeWritten(doc *kubeconfig.Document) (entries []kubeconfig.Parsed, err error) {
	copies := lines(o.copiesFile())
	for _, kind := range kinds {
		for _, name := range doc.Names(kind) {
			if kind == kubeconfig.KindCluster && isCopy(doc, name, copies) {
				continue
			}
			entry, err := doc.Take(kind, name).Parse()
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// remember records the entries that have moved as seen, and keeps a copy of each EKS cluster among them, as New would have.
func (o Overlay) remember(doc *kubeconfig.Document, moved []kubeconfig.Parsed) error {
	seen, copies := lines(o.seenFile()), lines(o.copiesFile())
	for _, entry := range moved {
		seen = append(seen, entry.Alone.Fingerprint(entry.Kind, entry.Name))
		if c := entry.Alone.Config.Clusters[entry.Name]; c != nil && isEKS(entry.Name, c) {
			copies = append(copies, copyKey(entry.Name, c))
			doc.Put(entry)
		}
	}
	return errors.Join(putLines(o.seenFile(), seen), putLines(o.copiesFile(), copies))
}

func isCopy(doc *kubeconfig.Document, cluster string, copies []string) bool {
	return slices.Contains(copies, copyKey(cluster, doc.Config.Clusters[cluster]))
}

func isEKS(name string, entry *api.Cluster) bool {
	c := cluster.Cluster{Server: entry.Server}
	return strings.HasPrefix(name, "arn:") && c.Host() == c.EKSHost()
}

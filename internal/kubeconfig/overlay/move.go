package overlay

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/prune"
	"kguard/internal/store"
	"kguard/internal/store/cache"
	"kguard/internal/store/safefile"
)

var kinds = []kubeconfig.Kind{kubeconfig.KindCluster, kubeconfig.KindUser, kubeconfig.KindContext}

// A move takes the entries of one overlay to the user's own files.
type move struct {
	records store.Store
	kguard  string
	home    []string
	// seen has the fingerprints of the user's entries that are known to be older than the overlay's.
	seen []string
	// written is when a tool last wrote to the overlay, and current is the context that it left.
	written time.Time
	current string
	// context is the definition of current, if the overlay has one.
	context *api.Context
}

// fingerprints returns those of all the entries in the user's own files.
func fingerprints(home []string) ([]string, error) {
	return cache.Derive("fingerprints", home, func() (all, read []string, err error) {
		files, err := kubeconfig.ReadFiles(home)
		for _, file := range files {
			for _, kind := range kinds {
				for _, name := range file.Names(kind) {
					all = append(all, file.Fingerprint(kind, name))
				}
			}
		}
		return all, home, err
	})
}

// bringHome gives each entry to the file that has one of its name, or else to the first. It returns those that it put there.
func (m move) bringHome(entries []kubeconfig.Parsed) (moved []kubeconfig.Parsed, err error) {
	if len(m.home) == 0 {
		return nil, errors.New("the list of your own kubeconfigs beside it cannot be read")
	}
	// They would have gone with a kubeconfig that its owner has deleted, such as a job's.
	if _, err := os.Stat(kubeconfig.FirstFile(m.home)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	files, err := kubeconfig.ReadFiles(m.home)
	if err != nil {
		return nil, err
	}
	byFile := map[string][]kubeconfig.Parsed{}
	for _, entry := range entries {
		path := kubeconfig.FirstFile(m.home)
		if i := files.Definer(entry.Kind, entry.Name); i >= 0 {
			path = files[i].Path
		}
		byFile[path] = append(byFile[path], entry)
	}
	for path, entries := range byFile {
		newest, editErr := m.into(path, entries)
		if editErr == nil {
			moved = append(moved, newest...)
		}
		err = errors.Join(err, editErr)
	}
	return moved, err
}

// into puts into one file the entries of which that has no newer version, and returns them.
// Where both files have changed an entry, only their times tell which is newer, so the other goes to the trash.
func (m move) into(path string, entries []kubeconfig.Parsed) (newest []kubeconfig.Parsed, err error) {
	covered, _ := m.records.Covered()
	installer := guard.Installer{
		Kguard:  m.kguard,
		Native:  m.records.HasExtra(path, store.Native),
		All:     m.records.HasExtra(path, store.All),
		Custody: prune.Custody(m.records, m.home),
	}
	_, err = kubeconfig.Edit(path, func(doc *kubeconfig.Document) error {
		newest = nil
		for _, entry := range entries {
			switch {
			case !m.conflicts(doc.File, entry):
				newest = append(newest, entry)
			case m.wasWrittenLast(entry) && m.written.After(modified(path)):
				doc.Fail(m.trashOwn(doc, entry.Kind, entry.Name))
				newest = append(newest, entry)
			default:
				entry.File = path // where restore is to put it
				doc.Fail(m.trash(entry.Entry))
			}
		}
		installer.Put(doc, newest, safefile.Includes(covered, path))
		return nil
	})
	return newest, err
}

// conflicts reports whether the user's own file has got another version of an entry since the overlay was made.
func (m move) conflicts(own kubeconfig.File, entry kubeconfig.Parsed) bool {
	if !own.Defines(entry.Kind, entry.Name) {
		return false
	}
	theirs := own.Fingerprint(entry.Kind, entry.Name)
	return theirs != entry.Alone.Fingerprint(entry.Kind, entry.Name) && !slices.Contains(m.seen, theirs)
}

// wasWrittenLast reports whether the overlay's time is an entry's own. A tool that writes over an entry there also
// switches to its context. Otherwise the time may be that of a later entry, or of kubectl config use-context.
func (m move) wasWrittenLast(entry kubeconfig.Parsed) bool {
	switch {
	case m.context == nil:
		return false
	case entry.Kind == kubeconfig.KindCluster:
		return entry.Name == m.context.Cluster
	case entry.Kind == kubeconfig.KindUser:
		return entry.Name == m.context.AuthInfo
	}
	return entry.Name == m.current
}

// trashOwn copies an entry of the user's own file to the trash, with its holder.
func (m move) trashOwn(doc *kubeconfig.Document, kind kubeconfig.Kind, name string) error {
	names := []string{name}
	if holder := doc.Holder(name); kind == kubeconfig.KindUser && holder != "" {
		names = append(names, holder)
	}
	var copies []kubeconfig.Entry
	for _, name := range names {
		entry, err := doc.Take(kind, name).Parse()
		if err != nil {
			return err
		}
		doc.Put(entry)
		copies = append(copies, entry.Entry)
	}
	return m.trash(copies...)
}

func (m move) trash(entries ...kubeconfig.Entry) error {
	return m.records.PutRemovals([]store.Removal{{
		Time:    time.Now().UTC(),
		Cluster: cluster.Cluster{Alias: entries[0].Name},
		Signs:   "the older of two versions of a " + string(entries[0].Kind),
		Entries: entries,
	}})
}

package token

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"kguard/internal/eks"
	"kguard/internal/store/cache"
	"kguard/internal/token/issuer"
)

const (
	// tokenLife is the longest that EKS accepts a token, and margin how much of it a cached one has left.
	tokenLife = 15 * time.Minute
	margin    = time.Minute
	// signingWait allows for a person who is typing an MFA code for another caller. It is also
	// how long a caller that was stopped at that prompt holds the others up.
	signingWait = 30 * time.Second
)

// cached is a reply, and the time in which it may be served.
type cached struct {
	Reply []byte    `json:"reply"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// issueCached is issue through the token cache, for the process client. Where another program chooses
// who signs, it may choose someone else at any time, so the command runs for every request.
func issueCached(ctx context.Context, c issuer.Command, apiVersion, client string) ([]byte, error) {
	var inputs key
	known := runsKnownSigner(c)
	if known {
		inputs = keyOf(c, apiVersion)
	}
	if !known || inputs.AWS.Delegated {
		reply, _, err := issue(ctx, c, apiVersion)
		return reply, err
	}
	dir, key := cache.Open("tokens", 2*tokenLife), cache.Key(inputs)
	// A client that has had this token asks again only after a 401.
	seen := dir.Read(key)
	if reply := serve(seen); reply != nil && dir.Mark(key, client) {
		return reply, nil
	}

	wait, cancel := context.WithTimeout(ctx, signingWait)
	defer cancel()
	defer dir.Lock(wait, key)()
	// The signer reads the files for itself, so a change meanwhile makes the token someone else's.
	unchanged := func() bool {
		now := keyOf(c, apiVersion)
		return cache.Key(now) == key && slices.Equal(now.AWS.Stamps, inputs.AWS.Stamps)
	}
	if now := dir.Read(key); !bytes.Equal(now, seen) {
		if reply := serve(now); reply != nil && unchanged() {
			dir.Mark(key, client)
			return reply, nil
		}
	}
	reply, by, err := issue(ctx, c, apiVersion)
	if err != nil {
		return nil, err
	}
	if !unchanged() || !runsKnownSigner(by) {
		return reply, nil
	}
	// Where this one cannot be kept, it still takes the place of one that had a 401.
	entry := cached{From: time.Now()}
	if until := lastUse(c, reply, apiVersion); until.After(entry.From) {
		entry.Reply, entry.Until = reply, until
	}
	if data, err := json.Marshal(entry); err == nil && (entry.Reply != nil || seen != nil) {
		dir.Write(key, data)
		dir.Mark(key, client)
	}
	return reply, nil
}

func serve(data []byte) []byte {
	var entry cached
	if now := time.Now(); json.Unmarshal(data, &entry) != nil || now.Before(entry.From) || !now.Before(entry.Until) {
		return nil
	}
	return entry.Reply
}

// lastUse returns until when a reply may be served, or the zero time if not at all.
func lastUse(c issuer.Command, reply []byte, apiVersion string) time.Time {
	credential, err := ParseReply(reply, apiVersion)
	if err != nil || credential.Token == "" || credential.End.IsZero() {
		return time.Time{}
	}
	end := time.Now().Add(tokenLife)
	// The AWS CLI reports 14 minutes even for credentials that end sooner.
	for _, other := range []time.Time{credential.End, eks.SignerOf(c).KeysEnd(credential.Token)} {
		if !other.IsZero() && other.Before(end) {
			end = other
		}
	}
	return end.Add(-margin)
}

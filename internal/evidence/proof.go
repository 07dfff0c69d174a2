package evidence

import (
	"sync"

	"kguard/internal/cluster"
	"kguard/internal/probe"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Prove implements verdict.Evidence. It only reads.
func (r Request) Prove(target cluster.Cluster) verdict.Proof {
	if r.access.Attempt == nil {
		return verdict.Proof{Outcome: verdict.NotAsked}
	}
	api, err := r.API(target)
	if err != nil {
		return verdict.Proof{Outcome: verdict.NoAnswer, Detail: err.Error()}
	}
	reading, _ := r.reading()
	objects := reading.state.Objects
	proofs := make([]verdict.Proof, len(objects))
	var reads sync.WaitGroup
	for i, object := range objects {
		reads.Go(func() { proofs[i] = r.proveObject(api, object) })
	}
	reads.Wait()
	// One match is proof. Short of that, an object that could not be read might be the one.
	for _, outcome := range []verdict.Outcome{verdict.Holds, verdict.NoAnswer} {
		for _, proof := range proofs {
			if proof.Outcome == outcome {
				return proof
			}
		}
	}
	return proofs[0]
}

func (r Request) proveObject(api *probe.API, o terraform.Object) verdict.Proof {
	var holds bool
	var err error
	if o.Release != "" {
		var first int64
		first, err = api.FirstDeployed(r.ctx, o.Namespace, o.Release)
		holds = first == o.FirstDeployed
	} else {
		var uid string
		uid, err = api.UID(r.ctx, o.Path)
		holds = uid == o.UID
	}
	switch {
	case err != nil:
		return verdict.Proof{Outcome: verdict.NoAnswer, Detail: "reading " + o.Address + ": " + err.Error()}
	case holds:
		return verdict.Proof{Outcome: verdict.Holds}
	}
	return verdict.Proof{Outcome: verdict.Lacks, Detail: o.Address}
}

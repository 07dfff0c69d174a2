package evidence

import (
	"encoding/json"

	"kguard/internal/cluster"
	"kguard/internal/verdict"
)

// HandoverVariable holds a Handover.
const HandoverVariable = "KGUARD_RUN"

// A Handover is what the gate tells the plugins of the command that it starts.
type Handover struct {
	// Root is the state that it is about. It is empty for a command that has yet to start Terraform.
	Root   string                  `json:"root,omitempty"`
	Move   cluster.Cluster         `json:"move,omitzero"`
	Typed  []cluster.Cluster       `json:"typed,omitempty"`
	Passed map[string]verdict.Pass `json:"passed,omitzero"`
}

// ParseHandover takes what does not parse for none.
func ParseHandover(text string) (h Handover) {
	if json.Unmarshal([]byte(text), &h) != nil {
		return Handover{}
	}
	return h
}

func (h Handover) String() string {
	text, _ := json.Marshal(h) // plain data always can be
	return string(text)
}

// Handover returns what the plugins of the gate's run are told, before any route has passed.
func (e *Evidence) Handover() Handover {
	h := Handover{Move: e.Run.Move, Typed: e.Run.Typed}
	if root, _ := e.Root(); root != nil {
		h.Root = root.ID
	}
	return h
}

func (e *Evidence) handoverToPlan() []string {
	return []string{HandoverVariable + "=" + e.Handover().String()}
}

// takeOver takes in what the gate has told the caller's run. One that this run has started inherits the variable, and is not meant.
func (e *Evidence) takeOver() {
	text := e.caller.Run.Env.Get(HandoverVariable)
	if text == "" {
		return
	}
	h := ParseHandover(text)
	if root, _ := e.Root(); h.Root != "" && (root == nil || root.ID != h.Root) {
		return
	}
	e.Run.Move, e.Run.Typed, e.Run.Passed, e.plans.targets = h.Move, h.Typed, h.Passed, map[string]cluster.Cluster{}
	for name, pass := range h.Passed {
		e.plans.targets[name] = pass.Target
	}
}

// Typed notes that a person has typed the name of a protected cluster, for this run.
func (e *Evidence) Typed(c cluster.Cluster) {
	e.Run.Typed = append(e.Run.Typed, c)
	e.known.Run.Typed = e.Run.Typed
}

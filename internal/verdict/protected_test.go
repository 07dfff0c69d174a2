package verdict_test

import (
	"strings"
	"testing"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

// onProd has the root's own object on prod, which is protected.
func onProd() *world {
	w := newWorld().context(prod)
	w.home, w.protected = prod, list(prod)
	return w
}

func destroys(w *world) { w.run.Destroys = true }

// ownsProd gives the root prod to manage, under this name in its code.
func ownsProd(name string) func(*world) {
	return func(w *world) {
		r := route.Route{Name: resource, Key: resource, Kind: route.Cluster, Target: from(resource, prod), Choice: route.ByCode}
		if name != prod.Name {
			r.Renamed = name
		}
		w.manages(prod)
		w.Routes = append(w.Routes, r)
		w.run.Applies = true
	}
}

func TestProtectedClustersTakeTheDeliberateStep(t *testing.T) {
	for name, c := range map[string]struct {
		world *world
		by    caller
		says  string
	}{
		"a destroy":                    {onProd().with(destroys), gate, "destroys the objects of provider kubernetes on prod, which is protected: kubernetes_config_map.app"},
		"a destroy past the gate":      {onProd().with(destroys), plugin, "destroys"},
		"a saved destroy":              {onProd().with(destroys).savedOn(prod), gate, "destroys"},
		"a destroy of a hidden target": {onProd().with(destroys).lookup("ephemeral.vault.this", prod).with(func(w *world) { w.hidden = true }), gate, "destroys"},
		"a destroy of the cluster":     {onProd().has().with(ownsProd("prod")).with(destroys), gate, "destroys the cluster prod"},
		"another name for the cluster": {onProd().with(ownsProd("dev")), gate, "deletes or replaces the cluster prod, which is protected: its code names it dev"},
		"the same, for check":          {onProd().has().with(ownsProd("dev")).with(func(w *world) { w.run.Applies = false }), check, "deletes or replaces"},
		"a first write":                {onProd().has(), gate, "nothing shows that this root is meant for it"},
		"a copy whose code names it":   {onProd().has().host(prod), gate, "nothing shows"},
		"the same past the gate":       {onProd().has().host(prod), plugin, "nothing shows"},
		"KGUARD_CLUSTER names it":      {onProd().has().limits(prod), gate, "nothing shows"},
		"a pin names it among others":  {onProd().has().host(prod).pins(dev, prod), gate, "nothing shows"},
		"a move to it":                 {onProd().with(func(w *world) { w.home, w.run.Move = dev, prod }), gate, "moves a stack to prod"},
		"a move from it":               {onProd().context(dev).with(func(w *world) { w.run.Move = dev }), gate, "moves a stack away from prod"},
	} {
		t.Run(name, func(t *testing.T) {
			v := expect(t, c.world, c.by, refusal.Protected)
			if v.Refusal == nil || !strings.Contains(v.Refusal.Summary, c.says) || !cluster.Same(v.Locked, prod) || !strings.Contains(v.Refusal.Details(), "a person has to decide") {
				t.Fatalf("got %+v, want it to say %q", v.Refusal, c.says)
			}
			c.world.run.Typed = list(prod)
			expect(t, c.world, c.by, allowed)
		})
	}
}

func TestOrdinaryWorkOnAProtectedClusterIsNeverAsked(t *testing.T) {
	run(t, []row{
		{"an apply to its own state", onProd(), gate, allowed},
		{"the same past the gate", onProd(), plugin, allowed},
		{"the same in the root that manages it", onProd().with(ownsProd("prod")), gate, allowed},
		{"another provider is added", onProd().and("helm", prod), gate, allowed},
		{"a first write with a pin to it alone", onProd().has().pins(prod), gate, allowed},
		{"a state that has read it before", onProd().has().reads(prod, prod), gate, allowed},
		{"a destroy elsewhere", newWorld().with(destroys).with(func(w *world) { w.protected = list(prod) }), gate, allowed},
		{"a plan", onProd().has().with(ownsProd("dev")), planGate, allowed},
	})
}

func TestAnUnnamedTargetMayBeProtected(t *testing.T) {
	hidden := func() *world {
		return onProd().has().lookup("ephemeral.vault.this", dev).with(func(w *world) { w.hidden, w.provider().Guarded = true, false })
	}
	run(t, []row{
		{"a first write", hidden(), gate, unknown},
		{"with nothing protected", hidden().with(func(w *world) { w.protected = nil }), gate, allowed},
		{"a destroy that a pin keeps from it", hidden().has(configMap).pins(dev).with(destroys).with(func(w *world) { w.home, w.contexts = dev, nil }), gate, allowed},
		{"the same with no pin", hidden().has(configMap).with(destroys).with(func(w *world) { w.home, w.contexts = dev, nil }), gate, unknown},
	})
}

func TestAPlanDoesNotMakeAFirstWriteASecond(t *testing.T) {
	planning := caller{plugin.name, plugin.may, func(run *verdict.Run) { run.Started, run.Looks = true, true }}
	if v := expect(t, onProd().has().host(prod), planning, allowed); len(v.Remember) > 0 {
		t.Errorf("it remembers %v", v.Remember)
	}
}

func TestRequiredPins(t *testing.T) {
	required := func(w *world) { w.RequiresPin = ".kguard.yaml:2" }
	run(t, []row{
		{"none", newWorld().with(required), gate, refusal.UnknownTarget},
		{"none, past the gate", newWorld().with(required), plugin, refusal.UnknownTarget},
		{"one", newWorld().with(required).pins(dev), gate, allowed},
	})
}

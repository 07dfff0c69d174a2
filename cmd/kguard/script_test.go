package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kguard/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m, map[string]func(){"kguard": main}) }

func TestScript(t *testing.T) { testscript.Run(t, world.Params("testdata/script")) }

package terraform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const devState = `{"version": 4, "serial": 3, "lineage": "l", "outputs": {"x": {"value": "s3cret"}}, "resources": [
  {"mode": "managed", "type": "aws_db_instance", "name": "db", "instances": [{"attributes": {"endpoint": "db:5432", "password": "s3cret"}}]},
  {"module": "module.eks", "mode": "managed", "type": "aws_eks_cluster", "name": "this", "instances": [{"index_key": 0, "attributes": {
    "arn": "arn:aws:eks:us-west-2:111122223333:cluster/dev", "name": "dev", "endpoint": "https://dev", "certificate_authority": [{"data": "Y2E="}]}}]}]}`

func TestParseStateForms(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(devState)
	const flat = `{"arn": "arn:aws:eks:us-west-2:111122223333:cluster/dev", "endpoint": "https://dev", "certificate_authority.#": "1", "certificate_authority.0.data": "Y2E="}`
	for name, text := range map[string]string{
		"clean":     devState,
		"CRLF, BOM": "\ufeff" + strings.ReplaceAll(devState, "\n", "\r\n"),
		"UTF-16":    utf16,
		"sorted keys, flat, deposed": `{"resources": [{"instances": [{"attributes_flat": ` + flat + `, "deposed": "00", "index_key": 0}],
			"mode": "managed", "module": "module.eks", "name": "this", "type": "aws_eks_cluster"}], "version": 4}`,
		"version 3": `{"version": 3, "modules": [{"path": ["root", "eks"], "resources": {
			"aws_eks_cluster.this": {"type": "aws_eks_cluster", "primary": {"attributes": ` + flat + `}}}}]}`,
	} {
		state, err := ParseState(strings.NewReader(text))
		if err != nil || len(state.Managed) != 1 {
			t.Errorf("%s: %+v, %v", name, state, err)
			continue
		}
		c := state.Managed[0]
		if c.Name != "dev" || c.Region != "us-west-2" || c.Server != "https://dev" || string(c.CA) != "ca" || !strings.HasPrefix(c.Source, "module.eks.aws_eks_cluster.this") {
			t.Errorf("%s: %+v", name, c)
		}
	}
}

func TestParseStateRejectsEveryCut(t *testing.T) {
	for n := range len(devState) {
		if _, err := ParseState(strings.NewReader(devState[:n])); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Fatalf("cut at %d: %v", n, err)
		}
	}
	for _, text := range []string{`[]`, `{}`, `null`, `{"version": "s3cret"}`, devState + devState} {
		if _, err := ParseState(strings.NewReader(text)); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.30s: %v", text, err)
		}
	}
}

func TestReadStateFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "terraform.tfstate")
	write := func(text string, age time.Duration) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Error(err)
		}
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Error(err)
		}
	}
	if state, err := ReadStateFile(t.Context(), path, State{}); err != nil || len(state.Managed) != 0 {
		t.Errorf("missing: %+v, %v", state, err)
	}
	write("", time.Minute)
	if state, err := ReadStateFile(t.Context(), path, State{}); err != nil || len(state.Managed) != 0 {
		t.Errorf("empty: %+v, %v", state, err)
	}
	write(devState[:100], time.Minute)
	if _, err := ReadStateFile(t.Context(), path, State{}); err == nil || !strings.Contains(err.Error(), path+" is cut short") {
		t.Errorf("cut: %v", err)
	}
	for _, start := range []string{"", devState[:100]} {
		write(start, 0)
		done := make(chan struct{})
		go func() {
			defer close(done)
			write(devState, 0)
		}()
		if state, err := ReadStateFile(t.Context(), path, State{}); err != nil || len(state.Managed) != 1 {
			t.Errorf("being rewritten from %d bytes: %+v, %v", len(start), state, err)
		}
		<-done
	}
}

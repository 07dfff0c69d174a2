package probe

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"testing"
	"time"
)

// FuzzHelmRelease packs any text as Helm does, and wants the time that is in it. A record that is cut gives that time or none.
func FuzzHelmRelease(f *testing.F) {
	f.Add([]byte(`{"name":"app","info":{"first_deployed":"2026-01-02T03:04:05.678+01:00","deleted":""},"config":{"password":"x"}}`), true, uint(40))
	f.Add([]byte(`{"info":null}`), false, uint(0))
	f.Fuzz(func(t *testing.T, release []byte, inSecret bool, cut uint) {
		var packed bytes.Buffer
		zipper, _ := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
		_, err := zipper.Write(release)
		if err := errors.Join(err, zipper.Close()); err != nil {
			t.Fatal(err)
		}
		record := base64.StdEncoding.EncodeToString(packed.Bytes())
		if inSecret {
			record = base64.StdEncoding.EncodeToString([]byte(record))
		}
		got, err := firstDeployed(record, inSecret)
		if err != nil && err.Error() != "the record of the Helm release does not parse" {
			t.Fatalf("the error may quote the record: %v", err)
		}
		var want struct {
			Info struct {
				FirstDeployed time.Time `json:"first_deployed"`
			} `json:"info"`
		}
		if json.Unmarshal(release, &want) == nil && (err != nil || got != want.Info.FirstDeployed.Unix()) {
			t.Fatalf("%d, %v; want %v", got, err, want.Info.FirstDeployed)
		}
		if part, err := firstDeployed(record[:cut%uint(len(record))], inSecret); err == nil && part != got {
			t.Fatalf("%d from a part, %d from the whole", part, got)
		}
	})
}

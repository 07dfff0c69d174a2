package kubeconfig

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"
)

// Clients run no plugin for a user that has a token or a certificate. To guard such a user, its secret
// moves to a holder: a user in the same file that no context names, so that kubectl config view still hides it.

// HolderInfix stands in a holder's name, between the name of its user and what tells it from any other file's.
const HolderInfix = ".kguard-secret-"

// FileFlag is followed, in a guarded user's command, by the file that had its holder when it was guarded.
const FileFlag = "--kubeconfig="

// IsHolder reports whether a user's name is a holder's.
func IsHolder(name string) bool { return strings.Contains(name, HolderInfix) }

// HolderOf returns the holder whose secret kguard hands out for a user, or "".
func HolderOf(u *clientcmdapi.AuthInfo) string {
	if !IsGuard(u) || WrappedAt(u.Exec) > 0 {
		return ""
	}
	return issuer.Read(Unwrapped(u), nil).Holder
}

// Holder returns the holder of the user called name, if this file defines both.
func (f File) Holder(name string) string {
	if holder := HolderOf(f.Config.AuthInfos[name]); f.Defines(KindUser, holder) {
		return holder
	}
	return ""
}

// NeededUsers returns the users that the file's contexts name, and the holders that its users do.
func (f File) NeededUsers() map[string]bool {
	needed := map[string]bool{}
	for _, context := range f.Config.Contexts {
		needed[context.AuthInfo] = true
	}
	for _, u := range f.Config.AuthInfos {
		needed[HolderOf(u)] = true
	}
	return needed
}

func hasToken(u *clientcmdapi.AuthInfo) bool { return u.Token != "" || u.TokenFile != "" }

func hasCertificate(u *clientcmdapi.AuthInfo) bool {
	return u.ClientCertificate != "" || len(u.ClientCertificateData) > 0
}

// CanHold reports whether the plugin could stand in for all that a user's entry gives a client to log in with.
func CanHold(u *clientcmdapi.AuthInfo) bool {
	if u.Exec != nil || u.AuthProvider != nil || u.Username != "" || u.Password != "" {
		return false
	}
	if hasCertificate(u) {
		return u.ClientKey != "" || len(u.ClientKeyData) > 0
	}
	return hasToken(u)
}

// A part of a secret is a certificate, a key or a token. Each is given in the entry, or by a file.
type part struct {
	dataKey, fileKey string
	data             string
	file             *string
	setData          func(string)
}

func parts(u *clientcmdapi.AuthInfo) []part {
	binary := func(key string, data *[]byte, file *string) part {
		return part{
			dataKey: key + "-data",
			fileKey: key,
			data:    base64.StdEncoding.EncodeToString(*data),
			file:    file,
			setData: func(text string) { *data, _ = base64.StdEncoding.DecodeString(text) },
		}
	}
	return []part{
		binary("client-certificate", &u.ClientCertificateData, &u.ClientCertificate),
		binary("client-key", &u.ClientKeyData, &u.ClientKey),
		{"token", "tokenFile", u.Token, &u.TokenFile, func(text string) { u.Token = text }},
	}
}

func (p part) given() bool { return p.data != "" || *p.file != "" }

// HasSecret reports whether a user has a certificate, a key or a token.
func HasSecret(u *clientcmdapi.AuthInfo) bool { return slices.ContainsFunc(parts(u), part.given) }

// FillSecret gives a user each part of another's secret that it lacks.
func (d *Document) FillSecret(user, from string) {
	theirs := parts(d.Config.AuthInfos[from])
	for i, own := range parts(d.Config.AuthInfos[user]) {
		if !own.given() {
			d.setPart(user, own, theirs[i].data, *theirs[i].file)
		}
	}
}

// MoveSecret moves a user's secret to a new user.
func (d *Document) MoveSecret(user, to string) {
	d.Config.AuthInfos[to] = clientcmdapi.NewAuthInfo()
	d.FillSecret(to, user)
	for _, own := range parts(d.Config.AuthInfos[user]) {
		d.setPart(user, own, "", "")
	}
}

func (d *Document) setPart(user string, p part, data, file string) {
	put := func(key, was, value string) {
		if value != "" {
			set(d, d.body(KindUser, user), key, value)
		} else if was != "" {
			remove(d.body(KindUser, user), key)
		}
	}
	put(p.dataKey, p.data, data)
	put(p.fileKey, *p.file, file)
	p.setData(data)
	*p.file = file
}

// ErrNoSecret is a user that has neither a token nor a certificate, or is not defined.
var ErrNoSecret = errors.New("it has no token and no certificate")

// Secret returns the token and the certificate that a user has in place of a command, or that its holder has.
func (c *Config) Secret(user string) (issuer.Credential, error) {
	u := c.merged.AuthInfos[cmp.Or(HolderOf(c.merged.AuthInfos[user]), user)]
	if u == nil || !hasToken(u) && !hasCertificate(u) {
		return issuer.Credential{}, ErrNoSecret
	}
	var failure error
	read := func(data []byte, path string) string {
		if len(data) == 0 && path != "" {
			var err error
			data, err = safefile.ReadFile(path, maxFile)
			failure = cmp.Or(failure, err)
		}
		return string(data)
	}
	credential := issuer.Credential{Token: u.Token}
	// As in client-go, a token's file beats the token, which stands in for it, and is read again each minute.
	if u.TokenFile != "" {
		credential.Token = cmp.Or(strings.TrimSpace(read(nil, u.TokenFile)), u.Token)
		credential.End = time.Now().Add(time.Minute)
		if credential.Token != "" {
			failure = nil
		} else if failure == nil {
			failure = fmt.Errorf("%s is empty", u.TokenFile)
		}
	}
	if hasCertificate(u) {
		credential.Certificate, credential.Key = read(u.ClientCertificateData, u.ClientCertificate), read(u.ClientKeyData, u.ClientKey)
	}
	return credential, failure
}

// loadIfItHas takes a file that cannot have that holder for an empty one, since a large file takes long to parse.
func loadIfItHas(path, holder string) (*Config, error) {
	data, err := safefile.ReadWhole(path, maxFile) // a tool may be writing it in place
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	// The user's part of the name may be written with escapes.
	suffix := holder[max(strings.LastIndex(holder, HolderInfix), 0):]
	if !bytes.Contains(safefile.Decode(data), []byte(suffix)) {
		data = nil
	}
	return mergeSources(source{path, data})
}

// FindSecret returns the secret of a holder, from the first of these files that has one of that name.
func FindSecret(holder string, paths []string) (issuer.Credential, error) {
	var failure error
	paths = slices.Compact(paths)
	for _, path := range paths {
		config, err := loadIfItHas(path, holder)
		if err == nil && config.merged.AuthInfos[holder] != nil {
			credential, err := config.Secret(holder)
			if err != nil {
				return issuer.Credential{}, fmt.Errorf("user %s of %s: %w", holder, path, err)
			}
			return credential, nil
		}
		failure = cmp.Or(failure, err)
	}
	return issuer.Credential{}, cmp.Or(failure, fmt.Errorf(
		"user %s, which holds this entry's secret, is not in %s; if the file has moved, run kguard install --kubeconfig FILE on it, or else look in the trash with kguard restore",
		holder, strings.Join(paths, " or ")))
}

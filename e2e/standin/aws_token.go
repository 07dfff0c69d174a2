package standin

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// eksTokenLife is how long EKS accepts a token, whatever its X-Amz-Expires says.
const eksTokenLife = 15 * time.Minute

// VerifyToken says who signed an EKS token for the named cluster. It computes
// the signature without the AWS SDK, so that it can find fault with the SDK's use.
func (a *AWS) VerifyToken(token, clusterName string) (AWSIdentity, error) {
	encoded, ok := strings.CutPrefix(token, "k8s-aws-v1.")
	raw, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil {
		return AWSIdentity{}, errors.New("not an EKS token")
	}
	request, err := url.Parse(string(raw))
	if err != nil {
		return AWSIdentity{}, errors.New("the token holds no URL")
	}
	query := request.Query()
	who, known := a.caller(query.Get("X-Amz-Credential"), query.Get("X-Amz-Security-Token"))
	signedAt, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	switch {
	case query.Get("Action") != "GetCallerIdentity":
		return AWSIdentity{}, errors.New("the token is not for GetCallerIdentity")
	case query.Get("X-Amz-SignedHeaders") != "host;x-k8s-aws-id":
		return AWSIdentity{}, errors.New("the token does not sign just the host and the cluster's name")
	case !query.Has("X-Amz-Expires"):
		return AWSIdentity{}, errors.New("the token has no X-Amz-Expires")
	case err != nil || time.Since(signedAt) > eksTokenLife:
		return AWSIdentity{}, errors.New("the token has expired")
	case !known:
		return AWSIdentity{}, errors.New("the token's credentials are unknown")
	case query.Get("X-Amz-Signature") != eksTokenSignature(request, clusterName, who):
		return AWSIdentity{}, fmt.Errorf("the token is not signed for %s", clusterName)
	}
	return who.AWSIdentity, nil
}

func eksTokenSignature(request *url.URL, clusterName string, who awsCaller) string {
	query := request.Query()
	query.Del("X-Amz-Signature")
	canonical := fmt.Sprintf("GET\n%s\n%s\nhost:%s\nx-k8s-aws-id:%s\n\nhost;x-k8s-aws-id\n%x",
		cmp.Or(request.EscapedPath(), "/"), strings.ReplaceAll(query.Encode(), "+", "%20"),
		request.Host, clusterName, sha256.Sum256(nil))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", query.Get("X-Amz-Date"), who.scope, sha256.Sum256([]byte(canonical)))

	sum := []byte("AWS4" + who.SecretAccessKey)
	for _, part := range append(strings.Split(who.scope, "/"), toSign) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(part))
		sum = mac.Sum(nil)
	}
	return hex.EncodeToString(sum)
}

type eksTokenReview struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Token string `json:"token"`
	} `json:"spec,omitzero"`
	Status struct {
		Authenticated bool   `json:"authenticated"`
		Error         string `json:"error,omitempty"`
		User          struct {
			Username string   `json:"username"`
			Groups   []string `json:"groups"`
		} `json:"user,omitzero"`
	} `json:"status"`
}

// TokenReview is a kube-apiserver's token webhook for the named cluster.
// Whoever signed a valid token is an administrator, under their ARN.
func (a *AWS) TokenReview(clusterName string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request eksTokenReview
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, "not a TokenReview", http.StatusBadRequest)
			return
		}
		reply := eksTokenReview{APIVersion: request.APIVersion, Kind: request.Kind}
		if who, err := a.VerifyToken(request.Spec.Token, clusterName); err != nil {
			reply.Status.Error = err.Error()
		} else {
			reply.Status.Authenticated = true
			reply.Status.User.Username = who.ARN
			reply.Status.User.Groups = []string{"system:masters"}
		}
		awsJSON(w, http.StatusOK, reply)
	})
}

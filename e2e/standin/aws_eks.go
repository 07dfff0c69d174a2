package standin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// EKSCluster is a cluster as EKS describes it.
type EKSCluster struct {
	Account, Region, Name string

	Endpoint      string
	CA            []byte // PEM
	Status        string // ACTIVE unless set
	CreatedAt     time.Time
	PublicAccess  bool
	PrivateAccess bool

	// The aws provider replaces a cluster that does not give these back.
	RoleARN   string
	SubnetIDs []string
}

// ARN names the cluster across accounts and regions.
func (c EKSCluster) ARN() string {
	partition, _ := awsPartition(c.Region)
	return fmt.Sprintf("arn:%s:eks:%s:%s:cluster/%s", partition, c.Region, c.Account, c.Name)
}

// EKSHostname returns a new name of the shape that EKS gives an endpoint.
func EKSHostname(region string) string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // never fails
	_, domain := awsPartition(region)
	return fmt.Sprintf("%X.gr7.%s.eks.%s", id, region, domain)
}

// OnCreate sets what runs, while the cluster is CREATING, before CreateCluster
// answers. The hook may fill in the cluster; its error fails the request.
func (a *AWS) OnCreate(hook func(*EKSCluster) error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onCreate = hook
}

// OnDelete sets what runs before DeleteCluster answers. Its error keeps the cluster.
func (a *AWS) OnDelete(hook func(EKSCluster) error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onDelete = hook
}

// PutCluster adds a cluster, or replaces the one with its ARN. No hook runs.
func (a *AWS) PutCluster(c EKSCluster) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.clusters[c.ARN()] = c
}

// RemoveCluster forgets a cluster. No hook runs.
func (a *AWS) RemoveCluster(arn string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.clusters, arn)
}

type eksVPCConfig struct {
	SubnetIDs     []string `json:"subnetIds"`
	PublicAccess  bool     `json:"endpointPublicAccess"`
	PrivateAccess bool     `json:"endpointPrivateAccess"`
}

type eksDescription struct {
	Name      string       `json:"name"`
	ARN       string       `json:"arn"`
	Status    string       `json:"status"`
	Version   string       `json:"version"`
	CreatedAt float64      `json:"createdAt"`
	Endpoint  string       `json:"endpoint,omitempty"`
	RoleARN   string       `json:"roleArn"`
	VPC       eksVPCConfig `json:"resourcesVpcConfig"`
	CA        struct {
		Data []byte `json:"data,omitempty"`
	} `json:"certificateAuthority"`
}

func (a *AWS) createCluster(w http.ResponseWriter, r *http.Request, who awsCaller) {
	request := eksDescription{VPC: eksVPCConfig{PublicAccess: true}}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Name == "" {
		eksError(w, http.StatusBadRequest, "InvalidParameterException", "the request names no cluster")
		return
	}
	c := EKSCluster{
		Account: who.Account, Region: who.region, Name: request.Name, Status: "CREATING", CreatedAt: time.Now(),
		PublicAccess: request.VPC.PublicAccess, PrivateAccess: request.VPC.PrivateAccess,
		RoleARN: request.RoleARN, SubnetIDs: request.VPC.SubnetIDs,
	}
	a.mu.Lock()
	_, taken := a.clusters[c.ARN()]
	if !taken {
		a.clusters[c.ARN()] = c
	}
	hook := a.onCreate
	a.mu.Unlock()
	if taken {
		eksError(w, http.StatusConflict, "ResourceInUseException", "Cluster already exists with name: "+c.Name)
		return
	}

	ready := c
	ready.Status, ready.Endpoint = "ACTIVE", "https://"+EKSHostname(c.Region)
	if hook != nil {
		if err := hook(&ready); err != nil {
			a.RemoveCluster(c.ARN())
			// Clients would retry a server error for minutes.
			eksError(w, http.StatusBadRequest, "InvalidRequestException", err.Error())
			return
		}
	}
	a.PutCluster(ready)
	eksDescribe(w, c)
}

func (a *AWS) describeCluster(w http.ResponseWriter, r *http.Request, who awsCaller) {
	if c, ok := a.requestedCluster(w, r, who); ok {
		eksDescribe(w, c)
	}
}

func (a *AWS) deleteCluster(w http.ResponseWriter, r *http.Request, who awsCaller) {
	c, ok := a.requestedCluster(w, r, who)
	if !ok {
		return
	}
	a.mu.Lock()
	hook := a.onDelete
	a.mu.Unlock()
	if hook != nil {
		if err := hook(c); err != nil {
			eksError(w, http.StatusBadRequest, "InvalidRequestException", err.Error())
			return
		}
	}
	a.RemoveCluster(c.ARN())
	c.Status = "DELETING"
	eksDescribe(w, c)
}

func (a *AWS) listClusters(w http.ResponseWriter, _ *http.Request, who awsCaller) {
	names := []string{}
	a.mu.Lock()
	for _, c := range a.clusters {
		if c.Account == who.Account && c.Region == who.region {
			names = append(names, c.Name)
		}
	}
	a.mu.Unlock()
	slices.Sort(names)
	awsJSON(w, http.StatusOK, struct {
		Clusters []string `json:"clusters"`
	}{names})
}

// requestedCluster finds the cluster in the path, or answers that there is none.
func (a *AWS) requestedCluster(w http.ResponseWriter, r *http.Request, who awsCaller) (EKSCluster, bool) {
	name := r.PathValue("name")
	a.mu.Lock()
	c, ok := a.clusters[EKSCluster{Account: who.Account, Region: who.region, Name: name}.ARN()]
	a.mu.Unlock()
	if !ok {
		eksError(w, http.StatusNotFound, "ResourceNotFoundException", "No cluster found for name: "+name+".")
	}
	return c, ok
}

func eksDescribe(w http.ResponseWriter, c EKSCluster) {
	d := eksDescription{
		Name: c.Name, ARN: c.ARN(), Status: cmp.Or(c.Status, "ACTIVE"), Version: "1.34",
		CreatedAt: float64(c.CreatedAt.UnixMilli()) / 1000, Endpoint: c.Endpoint, RoleARN: c.RoleARN,
		VPC: eksVPCConfig{SubnetIDs: c.SubnetIDs, PublicAccess: c.PublicAccess, PrivateAccess: c.PrivateAccess},
	}
	d.CA.Data = c.CA
	awsJSON(w, http.StatusOK, struct {
		Cluster eksDescription `json:"cluster"`
	}{d})
}

func eksError(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("X-Amzn-Errortype", code)
	awsJSON(w, status, struct {
		Message string `json:"message"`
	}{message})
}

func awsJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}

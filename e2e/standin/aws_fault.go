package standin

import (
	"io"
	"net/http"
	"time"
)

// AWSService is one of the services behind the stand-in's URL.
type AWSService int

// The services.
const (
	EKS AWSService = iota
	STS
)

// AWSFault is a way in which a service fails.
type AWSFault int

// The faults.
const (
	NoFault  AWSFault = iota
	Throttle          // ThrottlingException from EKS, Throttling from STS
	Deny              // AccessDeniedException from EKS, AccessDenied from STS
	Hang              // no answer until the client gives up
)

// Delay holds back every answer from now on, each by itself.
func (a *AWS) Delay(delay time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.delay = delay
}

// Fail makes every request to the service meet the fault, until it is set to NoFault.
func (a *AWS) Fail(service AWSService, fault AWSFault) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.faults[service] = fault
}

// obstruct applies the delay and the fault, and says whether that ended the request.
func (a *AWS) obstruct(service AWSService, w http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	delay, fault := a.delay, a.faults[service]
	a.mu.Unlock()
	select {
	case <-time.After(delay):
	case <-r.Context().Done():
		panic(http.ErrAbortHandler) // returning would send an empty 200
	}
	switch {
	case fault == Hang:
		// The server notices that a client has gone only once the body is read.
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	case fault == Throttle && service == EKS:
		eksError(w, http.StatusTooManyRequests, "ThrottlingException", "Rate exceeded")
	case fault == Throttle:
		stsError(w, http.StatusBadRequest, "Throttling", "Rate exceeded")
	case fault == Deny && service == EKS:
		eksError(w, http.StatusForbidden, "AccessDeniedException", "the caller is not authorized to perform this action")
	case fault == Deny:
		stsError(w, http.StatusForbidden, "AccessDenied", "the caller is not authorized to perform this action")
	}
	return fault != NoFault
}

// fail answers with an error in the service's own format.
func (s AWSService) fail(w http.ResponseWriter, status int, code, message string) {
	if s == STS {
		stsError(w, status, code, message)
		return
	}
	eksError(w, status, code, message)
}

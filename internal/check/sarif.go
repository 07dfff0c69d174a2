package check

import (
	"net/url"
	"slices"
	"strings"
)

// SARIF is a log in version 2.1.0 of that format, with only the properties that kguard fills.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifRule struct {
	ID string `json:"id"`
}

type sarifInvocation struct {
	Successful bool `json:"executionSuccessful"`
}

type sarifResult struct {
	RuleID  string `json:"ruleId"`
	Level   string `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF returns the findings as a log. A gap is a result too, since viewers hide a tool's notifications.
func (t Tree) SARIF() SARIF {
	run := sarifRun{Invocations: []sarifInvocation{{!t.Strict || t.Incomplete() == 0}}, Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "kguard", []sarifRule{}
	// In a message, braces are placeholders and brackets are links.
	literal := strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`, `\`, `\\`)
	for _, a := range t.annotations() {
		var at sarifLocation
		at.Physical.Artifact.URI, at.Physical.Region.StartLine = uriOf(a.file), a.line
		result := sarifResult{RuleID: a.rule, Level: a.level, Locations: []sarifLocation{at}}
		result.Message.Text = literal.Replace(a.message)
		run.Results = append(run.Results, result)
		if !slices.Contains(driver.Rules, sarifRule{a.rule}) {
			driver.Rules = append(driver.Rules, sarifRule{a.rule})
		}
	}
	return SARIF{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run}}
}

// uriOf also escapes colons, one of which would make a scheme of the first name.
func uriOf(path string) string {
	return strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), ":", "%3A")
}

// Package docs owns the manual. It holds the one page that the binary can print, for use offline.
package docs

import _ "embed"

// Refusals is the page that has a section for each reason.
//
//go:embed refusals.md
var Refusals string

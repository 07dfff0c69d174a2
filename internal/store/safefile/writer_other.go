//go:build !linux

package safefile

import "os"

// hasWriter never knows: only Linux can tell who has a file open.
func hasWriter(*os.File) (writing, known bool) { return false, false }

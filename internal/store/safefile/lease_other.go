//go:build !linux

package safefile

import "os"

// Only Linux has leases.

func takeLease(*os.File) writers { return unknownWriters }
func takeWriteLease(*os.File)    {}
func leaseWanted(*os.File) bool  { return false }
func dropLease(*os.File)         {}

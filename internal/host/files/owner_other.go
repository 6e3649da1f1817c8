//go:build !unix

package files

func ownedByUser(string) error { return nil }

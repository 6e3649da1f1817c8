//go:build !linux

package perfmap

// watch does nothing, since nothing is counted or sampled here.
func watch() {}

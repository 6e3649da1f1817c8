//go:build !linux

package proc

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func start(cmd *exec.Cmd, _ Options) error { return cmd.Start() }

func awaitExit(*exec.Cmd, func()) {}

func killTree(cmd *exec.Cmd) { _ = cmd.Process.Kill() }

// AllowedCPUs returns the CPUs that this program may run on, in order.
func AllowedCPUs() []int {
	cpus := make([]int, runtime.NumCPU())
	for i := range cpus {
		cpus[i] = i
	}
	return cpus
}

// SignalName returns a signal's name.
func SignalName(sig syscall.Signal) string { return sig.String() }

func startJanitor(root string) (stop func(), err error) {
	return func() { _ = os.RemoveAll(root) }, nil
}

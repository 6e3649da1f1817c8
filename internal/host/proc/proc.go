// Package proc starts, pins and ends process trees, and owns the temporary
// folders that they work in. Nothing that it starts or creates outlives the
// program, even one that is killed.
package proc

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// Options say how a process is placed on the machine.
type Options struct {
	CPUs           []int // the CPUs that the tree may use; empty means all
	FixedAddresses bool  // turn address randomisation off, where the kernel allows it
}

// A Process is the root of a running process tree.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error

	mu    sync.Mutex
	ended bool // the group's id may now belong to someone else
}

type throughKey struct{}

// Through returns a context in which wrap may rewrite each command before it
// starts. Code that runs tools can thus be watched without knowing of it.
func Through(ctx context.Context, wrap func(*exec.Cmd)) context.Context {
	return context.WithValue(ctx, throughKey{}, wrap)
}

// Start starts cmd in a process group of its own. The whole group is killed
// when ctx ends, when Kill is called, or when its root exits.
func Start(ctx context.Context, cmd *exec.Cmd, opts Options) (*Process, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if wrap, ok := ctx.Value(throughKey{}).(func(*exec.Cmd)); ok && cmd.Err == nil {
		wrap(cmd)
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	// A child that left the group may hold the output pipes for ever.
	cmd.WaitDelay = time.Second
	started := make(chan error)
	go func() {
		// Affinity and personality belong to a thread, and the parent-death
		// signal fires when that thread ends. So the thread stays locked for
		// the child's life, and is discarded with this goroutine.
		runtime.LockOSThread()
		err := start(cmd, opts)
		started <- err
		if err != nil {
			return
		}
		awaitExit(cmd, p.end)
		if p.err = cmd.Wait(); errors.Is(p.err, exec.ErrWaitDelay) {
			p.err = nil
		}
		p.end()
		close(p.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	go func() {
		select {
		case <-ctx.Done():
			p.Kill()
		case <-p.done:
		}
	}()
	return p, nil
}

// Run is Start followed by Wait. If ctx ended first, its cause is the error.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	p, err := Start(ctx, cmd, Options{})
	if err != nil {
		return err
	}
	if err = p.Wait(); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Pid returns the root's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the root has exited and its output is copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the root's result as exec.Cmd.Wait does, as often as it is called.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill kills the tree and waits for its root.
func (p *Process) Kill() {
	p.end()
	<-p.done
}

func (p *Process) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.ended = true
		killTree(p.cmd)
	}
}

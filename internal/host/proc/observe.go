package proc

// A State is what a process group is doing about its input.
type State struct {
	Ticks   int64 // CPU time used by the group, in the kernel's ticks
	Running bool  // a process of the group is on a CPU, or waits for one or for the disk
	Threads int   // in the whole group
	Unread  bool  // the input pipe holds bytes
	Reading bool  // the group's root is blocked reading that pipe
}

// An Image is what a process is running, after any wrapper scripts.
type Image struct {
	Args   []string // the first is a path that starts the program again
	Env    []string
	Dir    string
	Mapped []string // files mapped as code
}

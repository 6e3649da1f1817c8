package proc

// Members returns the processes in the group that a process leads.
func Members(leader int) (pids []int) {
	for _, m := range group(leader) {
		pids = append(pids, m.pid)
	}
	return pids
}

package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
)

// addPositive registers a flag for a whole number from 1 to most. Its default
// is the present value, where 0 stands for "chosen for each case".
func addPositive(cmd *cobra.Command, value *int, name string, most int, usage string) {
	cmd.Flags().Var(&boundedValue{value, most}, name, usage)
}

type boundedValue struct {
	value *int
	most  int
}

func (v *boundedValue) Type() string { return "int" }

func (v *boundedValue) String() string { return strconv.Itoa(*v.value) }

func (v *boundedValue) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > v.most {
		return fmt.Errorf("it must be a whole number from 1 to %d", v.most)
	}
	*v.value = n
	return nil
}

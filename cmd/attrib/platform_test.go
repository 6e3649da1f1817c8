package main

import (
	"reflect"
	"slices"
	"testing"
)

// A new command must either refuse other systems or be known to work on them.
func TestCommandsThatNeedLinuxSaySo(t *testing.T) {
	portable := []string{"annotate", "cache", "compare", "convert", "doctor", "init", "kit", "list", "man", "merge", "show", "view"}
	for _, cmd := range newRoot(&app{}).Commands() {
		refuses := reflect.ValueOf(cmd.PreRunE).Pointer() == reflect.ValueOf(needLinux).Pointer()
		if refuses == slices.Contains(portable, cmd.Name()) {
			t.Errorf("%s must either have needLinux as its PreRunE, or be listed here as portable", cmd.Name())
		}
	}
}

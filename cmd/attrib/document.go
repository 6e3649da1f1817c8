package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/store"
)

// addDocument is add for a command whose answer is more than its run.
func (o *outputFlags) addDocument(cmd *cobra.Command) {
	o.noPage = true
	f := cmd.Flags()
	f.StringVar(&o.dir, "out", files.DefaultOutDir, "`folder` for profiles")
	f.StringVar(&o.save, "save", "", "save the answer and its run to this `file`")
	f.BoolVar(&o.json, "json", false, "print the answer and its run as JSON")
}

// writeDocument is write with the keys of answer, a struct, at the start of the run document.
func (o *outputFlags) writeDocument(a *app, run *store.Run, answer any, terminal func()) error {
	a.log.End()
	a.warnAll(run.Warnings)
	var rest bytes.Buffer
	head, err := json.Marshal(answer)
	if err := errors.Join(err, store.Write(&rest, run)); err != nil {
		return err
	}
	document := fmt.Appendf(nil, "%s,\n%s", head[:len(head)-1], rest.Bytes()[1:])
	if o.json {
		_, err = a.stdout.Write(document)
	} else {
		terminal()
	}
	if o.save != "" {
		err = errors.Join(err, files.Write(o.save, document))
	}
	return err
}

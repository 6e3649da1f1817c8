package starter

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/attrib/attrib/internal/suite/cmake"
)

//go:embed worker.cmake
var workerCMake string

const cmakeSuite = `[[backend]]
name = %q
# Add the options that you ship with to the first cmake line. %[2]s/worker.cmake links the worker with your libraries.
build = '''
%[3]s'''
# Both sides of a comparison get today's version of these.
harness = ["%[2]s/**"]
`

// fitCMake makes the worker a target of the CMake project in dir, if there is one.
func (p plan) fitCMake(language, dir, folder string) {
	if !cmake.IsProject(dir) {
		return
	}
	blanks := strings.NewReplacer("@LANGUAGE@", "C", "@WORKER@", "worker.c", "@FEATURE@", "c_std_11", "@STANDARD@", "-std=gnu11")
	if language == "cpp" {
		blanks = strings.NewReplacer("@LANGUAGE@", "CXX", "@WORKER@", "worker.cpp", "@FEATURE@", "cxx_std_17", "@STANDARD@", "-std=gnu++17")
	}
	p[folder+"/worker.cmake"] = []byte(blanks.Replace(workerCMake))
	script := cmake.Script("attrib_worker", `-DCMAKE_PROJECT_INCLUDE="$PWD/`+folder+`/worker.cmake"`)
	p[suiteFile] = fmt.Appendf(nil, cmakeSuite, language, folder, script)
}

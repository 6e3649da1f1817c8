package perfmap

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// Variable is what asks CPython for a map.
const Variable = "PYTHONPERFSUPPORT"

// Ask returns the environment entry under which Python names its functions, and runs
// its calls more slowly. From now on, the maps of this program's processes are removed when it ends.
func Ask() string {
	watch()
	return Variable + "=1"
}

// CallgrindArgs make Callgrind leave out the frames between one Python function and
// the next, so that a stack's depth is spent on the script and its recursion folds.
func CallgrindArgs() []string {
	return []string{"--fn-skip=_PyEval_*", "--fn-skip=py_trampoline_evaluator*", "--fn-skip=*Py*_Vectorcall*", "--fn-skip=_TAIL_CALL_*"}
}

var interpreterName = regexp.MustCompile(`^(?:lib)?python(?:(\d)(?:\.(\d\d?))?[a-z]*)?(?:\.so[\d.]*)?$`)

// IsInterpreter reports whether an executable or a library is CPython itself.
func IsInterpreter(object string) bool {
	return strings.Contains(object, "python") && interpreterName.MatchString(path.Base(object))
}

// InterpreterIn returns the object of the CPython that ran in a tree, or "". The tree may be nil.
func InterpreterIn(t *calltree.Tree) string {
	if t == nil {
		return ""
	}
	// A virtual environment may hold a copy that is just named python.
	found := ""
	for _, c := range t.Contexts {
		if len(path.Base(c.Object)) > len(path.Base(found)) && IsInterpreter(c.Object) {
			found = c.Object
		}
	}
	return found
}

// TooOld says what an interpreter lacks, if its name shows that it cannot name its functions.
func TooOld(interpreter string) (note string, old bool) {
	match := interpreterName.FindStringSubmatch(path.Base(interpreter))
	if match == nil || match[2] == "" {
		return "", false
	}
	if minor, _ := strconv.Atoi(match[2]); match[1] == "3" && minor >= 12 {
		return "", false
	}
	return fmt.Sprintf("Python %s.%s cannot name its functions, so tables and profiles show the interpreter's. 3.12 and later can", match[1], match[2]), true
}

// pythonFunction reads what follows "py::", as in "Parser.feed:/src/json.py".
func (m *Map) pythonFunction(text string) Function {
	name, file, _ := strings.Cut(text, ":")
	name = strings.ReplaceAll(name, ".<locals>", "")
	module := strings.TrimSuffix(path.Base(file), ".py")
	switch {
	case module == "attrib" || module == "attrib_pytest_kit":
		// The kit is nobody's code, and each side has it in another folder.
		return Function{Name: "attrib." + name}
	case strings.HasPrefix(file, "<"):
		// It has no source, as in "<string>" and "<frozen posixpath>".
		return Function{Name: strings.TrimPrefix(strings.Trim(file, "<>"), "frozen ") + "." + name}
	case module == "__init__" || module == "__main__":
		module = path.Base(path.Dir(file))
	}
	if m.sources[file] == nil {
		source, _ := files.ReadText(file)
		m.sources[file] = findDefinitions(string(source))
	}
	return Function{module + "." + name, file, m.sources[file].line(name)}
}

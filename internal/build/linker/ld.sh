#!/bin/sh
# Stands in for a linker, and runs the real one with $ATTRIB_LINKER_SCRIPT.
real=
set -f
IFS=:
for dir in $COMPILER_PATH $PATH; do
	if [ -z "$real" ] && [ -x "$dir/${0##*/}" ] && ! [ "$dir/${0##*/}" -ef "$0" ]; then
		real=$dir/${0##*/}
	fi
done
unset IFS
: "${real:?there is no ${0##*/}}"

# A script may be given only once. Partial links place nothing, and Cargo's helpers are not timed.
case " $* " in
*"$ATTRIB_LINKER_SCRIPT"* | *" -r "* | *build_script_* | */libproc_macro-*) exec "$real" "$@" ;;
esac
# A static program loads no library, so the code that varies its heap is linked in.
case " $* " in
*" -static "*)
	object=$(mktemp)
	cc -O1 -w -fno-builtin -fPIC -c -o "$object" "${0%/*}/stir.c" && "$real" "$object" "$@" -T "$ATTRIB_LINKER_SCRIPT"
	status=$?
	rm -f "$object"
	[ "$status" -ne 0 ] || exit 0
	;;
esac
# A build also links tools and probes of its own, which must not fail through the script.
"$real" "$@" -T "$ATTRIB_LINKER_SCRIPT" || exec "$real" "$@"

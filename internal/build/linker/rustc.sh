#!/bin/sh
# Cargo's RUSTC_WRAPPER. It has programs linked with $ATTRIB_LINKER_SCRIPT, since
# rustc may bring a linker of its own, which the stand-in for ld would not reach.
case " $* " in
*" --crate-name build_script_"* | *" --print"* | *" --crate-type lib "* | *" --crate-type proc-macro "*) ;;
*" --crate-name "*) set -- "$@" -Clink-arg=-T "-Clink-arg=$ATTRIB_LINKER_SCRIPT" ;;
esac
exec ${ATTRIB_RUSTC_WRAPPER:+"$ATTRIB_RUSTC_WRAPPER"} "$@"

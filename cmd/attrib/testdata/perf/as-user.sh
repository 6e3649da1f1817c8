# Runs attrib without privileges. Root hands a copy of the program and of this
# folder's files to nobody, who cannot enter the test's own folders.
set -e
[ "$(id -u)" = 0 ] || exec attrib "$@"
dir=$(mktemp -d /tmp/attrib-user.XXXXXX)
trap 'rm -rf "$dir"' EXIT
cp "$(command -v attrib)" ./* "$dir"
chown -R 65534:65534 "$dir"
cd "$dir"
HOME=$dir ATTRIB_CACHE=$dir/cache TMPDIR=$dir setpriv --reuid 65534 --regid 65534 --clear-groups ./attrib "$@"

# Commits the current folder, with the message $1.
[ -d .git ] || git init -qb main
printf '%s\n' .attrib '*.json' >.gitignore
git add -A
git commit -qm "$1"

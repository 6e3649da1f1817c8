# A plain worker whose clock is arithmetic: a call takes its cost times its bits, in nanoseconds.
. ./library.sh
catalog=$1
while read -r verb index n; do
    case $verb in
    quit) exit ;;
    calls | check) ;;
    *) echo '{"error":"unknown command"}' && continue ;;
    esac
    row=0
    while read -r id family op bits param a b && [ $row != "$index" ]; do row=$((row + 1)); done <"$catalog"
    if [ "$id" = "$BROKEN" ]; then
        echo '{"error":"out of luck"}'
    elif [ "$verb" = check ]; then
        echo "{\"result\":{\"integer\":\"$((a + b + ${COST:+0 * }error))\"}}"
    else
        echo "{\"elapsed\":$((n * bits * ${COST:-$cost}))}"
    fi
done

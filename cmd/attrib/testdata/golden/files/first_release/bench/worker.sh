# A call's time shows the variables and the data that reached the worker.
read -r cost <data/cost
while read -r verb index n; do
    case $verb in
    quit) exit ;;
    calls) echo "{\"elapsed\":$((n * (cost + LEVEL + EXTRA)))}" ;;
    *) echo '{"error":"unknown command"}' ;;
    esac
done

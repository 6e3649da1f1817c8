# An interpreter's kit worker whose clock is arithmetic. An empty call takes 100 ns.
while read -r verb index n; do
    case $verb in
    quit) exit ;;
    version) echo '{"attrib":1,"interpreted":true}' ;;
    list) echo '{"cases":[{"id":"find.scan","group":"find"},{"id":"find.hash","group":"find"},{"id":"find.tree","group":"find"},{"id":"alone","labels":{"n":"3"}}]}' ;;
    check) echo '{"result":{"integer":"7"}}' ;;
    calls)
        case $index in empty) cost=0 ;; 0) cost=9000 ;; 1) cost=1000 ;; 2) cost=3000 ;; 3) cost=200 ;; esac
        if [ "$index" = "$BROKEN" ]; then
            echo '{"error":"out of luck"}'
        else
            echo "{\"elapsed\":$((n * (100 + cost))),\"bytes\":$((n * cost / 10)),\"allocs\":$((n * cost / 1000))}"
        fi
        ;;
    *) echo '{"error":"unknown command"}' ;;
    esac
done

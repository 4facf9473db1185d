count=$(scaled 2000)
title="List $count queues with their depths"
source "$bench/sandbox.sh"
source "$bench/node.sh"
queues many "$count"
check() { [ "$(grep -c '^queue-[0-9]* .* 0 ' output)" = "$count" ]; }

contender penstock penstock queue list

count=$(scaled 10000) bytes=1024
title="Move $count x 1 KiB between queues"
source "$bench/queues.sh"
move_beside_peer
# This also waits for the empty poll that proves the queue drained.
outsider "penstock, until empty" penstock queue move from to

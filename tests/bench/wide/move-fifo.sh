count=$(scaled 10000) bytes=1024 suffix=.fifo groups=500
title="Move $count x 1 KiB, FIFO, $groups groups"
source "$bench/queues.sh"
move_beside_peer

count=$(scaled 1000) bytes=204800
title="Move $count x 200 KiB between queues"
source "$bench/queues.sh"
move_beside_peer

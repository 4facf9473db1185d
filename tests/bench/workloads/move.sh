count=$(scaled 10000) bytes=1024
title="Move $count x 1 KiB between queues"
source "$bench/queues.sh"
contender sqs-consumer node queues.mjs move from to "$count" 1

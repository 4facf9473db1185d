count=$(scaled 10000) bytes=1024
title="Publish $count x 1 KiB from a queue to a topic"
source "$bench/queues.sh"
queues subscribe orders to
echo '{"version": 1, "name": "topic", "source": {"type": "sqs.poll", "queue": "from"},
       "steps": [{"type": "sns.publish", "topic": "orders"}]}' >flow.json
reset() { queues fill from "$count" "$bytes" 1; }

contender penstock penstock flow run flow.json --limit "$count"

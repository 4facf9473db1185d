# Each runner is held to a set rate, as by a slow destination, or the one server would be the limit.
count=$(scaled 8000) bytes=1024
title="One flow at 1000 a second, $count messages on one queue"
source "$bench/queues.sh"
echo '{"version": 1, "name": "shared", "source": {"type": "sqs.poll", "queue": "from"},
       "steps": [{"type": "throttle", "rate": 1000}, {"type": "sqs.send", "queue": "to"}]}' >flow.json

for runners in 1 2 4; do
    outsider "penstock, $runners at once" bash -c \
        'seq "$0" | xargs -P 0 -I {} env XDG_STATE_HOME="$PWD/machine-{}" penstock flow run flow.json --drain' "$runners"
done

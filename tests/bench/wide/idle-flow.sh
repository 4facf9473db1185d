title="An idle flow between queues"
source "$bench/queues.sh"
queues fill from 0 1 1
echo '{"version": 1, "name": "idle", "source": {"type": "sqs.poll", "queue": "from"},
       "steps": [{"type": "sqs.send", "queue": "to"}]}' >flow.json
serve penstock flow run flow.json 2>flow.log
runner=${servers[-1]}
cpu_nanoseconds() { cat "/proc/$runner"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'; }

wait=$(queues time from to 11)
figure "penstock, a lone message" "$wait"
sleep 1
replies=$(replies_so_far) cpu=$(cpu_nanoseconds)
sleep 21
figure "penstock, waiting" 21.000 "$(awk "BEGIN { printf \"%.3f\", ($(cpu_nanoseconds) - $cpu) / 1e9 }")" "" \
    $(($(replies_so_far) - replies))

# For the queue workloads: fauxqs behind the relay. Set count, bytes and perhaps suffix=.fifo with
# groups first. sqs-consumer never ends by itself, so both sides stop at the last message.
: "${suffix:=}" "${groups:=1}"
source "$bench/node.sh"

port=$(free_port)
export DIRECT_ENDPOINT=http://127.0.0.1:$port
serve node queues.mjs serve "$port"
wait_until queues fill "to$suffix" 0 1 1
start_relay "$port"
export AWS_ENDPOINT_URL=http://127.0.0.1:$relay_port

reset() { queues fill "from$suffix" "$count" "$bytes" "$groups" && queues fill "to$suffix" 0 1 1; }
check() { queues check "from$suffix" "to$suffix" "$count"; }

move_beside_peer() {
    contender penstock penstock queue move "from$suffix" "to$suffix" --limit "$count"
    outsider "sqs-consumer, 32 consumers" node queues.mjs move "from$suffix" "to$suffix" "$count" 32
    contender "sqs-consumer, 64 consumers" node queues.mjs move "from$suffix" "to$suffix" "$count" 64
}

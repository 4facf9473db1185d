# For the workloads on one huge folder, s3://bench/events/. Set count first.
port=$(free_port)
serve node "$bench/keys.mjs" "$port" "$count"
wait_until bash -c ": </dev/tcp/127.0.0.1/$port"
start_relay "$port"
export AWS_ENDPOINT_URL=http://127.0.0.1:$relay_port

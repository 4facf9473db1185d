# For what neither MinIO nor fauxqs can serve: Penstock's own sandbox, behind the relay.
port=$(free_port)
serve penstock sandbox --port "$port" >sandbox.env 2>sandbox.log
wait_until grep AWS_SECRET_ACCESS_KEY sandbox.env
source ./sandbox.env
export DIRECT_ENDPOINT=$AWS_ENDPOINT_URL
start_relay "$port"
export AWS_ENDPOINT_URL=http://127.0.0.1:$relay_port

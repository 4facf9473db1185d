# The brokers are librdkafka's mock cluster, inside kcat, and are not behind the relay.
count=$(scaled 5000)
title="$count S3 events, fetched and published to Kafka"
command -v kcat >/dev/null || { echo "The events workload needs kcat." >&2; exit 1; }
source "$bench/sandbox.sh"
serve kcat -C -b unused -X test.mock.num.brokers=1 -t idle 2>kafka.log
wait_until grep 127.0.0.1 kafka.log
brokers=$(grep -o -m 1 '127.0.0.1:[0-9]*' kafka.log)
penstock connection add kafka --kafka-brokers "$brokers" &>setup.log
mkdir files
seq -f '{"order": %.0f}' "$count" | split --lines 1 --numeric-suffixes --suffix-length 6 - files/order-
{
    penstock s3 mb s3://bench
    penstock queue create uploads
    penstock s3 notify s3://bench --queue uploads --yes
} &>setup.log
echo '{"version": 1, "name": "events", "source": {"type": "sqs.poll", "queue": "uploads"},
       "steps": [{"type": "s3.event", "fetch": true},
                 {"type": "kafka.publish", "connection": "kafka", "topic": "orders", "create": true}]}' >flow.json
reset() { penstock s3 cp files s3://bench/ --recursive --quiet --endpoint-url "$DIRECT_ENDPOINT"; }
check() { [ "$(kcat -C -e -q -b "$brokers" -t orders | grep order | sort -u | wc -l)" = "$count" ]; }

outsider penstock penstock flow run flow.json --drain

source "$bench/records.sh"
orders_as_jsonl
title="Filter $(megabytes orders.jsonl) MB of JSON Lines"
make_flow orders.jsonl '{"type": "decode", "format": "json"},
    {"type": "filter", "where": "$.amount > 900 && $.country == \"DE\""}'
awk -F , '$5 > 900 && $4 == "DE"' orders.csv >kept.csv
wanted=$(tokens_in kept.csv)
check() { [ "$(tokens_in output)" = "$wanted" ]; }

contender penstock penstock flow run flow.json
contender DuckDB "$peers/duckdb" -c "COPY (FROM read_ndjson('orders.jsonl')
    WHERE amount > 900 AND country = 'DE') TO '/dev/stdout' (FORMAT json)"
outsider Miller "$peers/mlr" --jsonl filter '$amount > 900 && $country == "DE"' orders.jsonl
outsider jq "$peers/jq" -c 'select(.amount > 900 and .country == "DE")' orders.jsonl

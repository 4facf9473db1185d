source "$bench/records.sh"
title="$(megabytes orders.csv) MB of CSV to JSON Lines"
make_flow orders.csv '{"type": "decode", "format": "csv"}'
wanted=$(tokens_in orders.csv)
check() { [ "$(grep -c '^{.*"status": \?"ok"}$' output)" = "$rows" ] && [ "$(tokens_in output)" = "$wanted" ]; }

contender penstock penstock flow run flow.json
contender DuckDB "$peers/duckdb" -c \
    "COPY (FROM read_csv('orders.csv', all_varchar = true)) TO '/dev/stdout' (FORMAT json)"
outsider Miller "$peers/mlr" --icsv --ojsonl --infer-none cat orders.csv

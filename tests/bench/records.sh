# What the record workloads share: 1,200,000 orders (or `rows`), about 100 MB as CSV.
rows=$(scaled "${rows:-1200000}")
awk -v rows="$rows" 'BEGIN {
    srand(1)
    split("DE FR US", countries, " ")
    split("\"Widget, large\"|gadget|Café chair", items, "|")
    print "id,day,customer,country,amount,item,token,status"
    for (i = 1; i <= rows; i++) {
        token = ""
        for (part = 0; part < 4; part++)
            token = token sprintf("%08x", rand() * 2147483647)
        printf "%d,2026-01-%02d,c%d,%s,%.2f,%s,%s,ok\n", i, i % 28 + 1, rand() * 99999,
            countries[i % 3 + 1], rand() * 1000, items[int(rand() * 3) + 1], token
    }
}' >orders.csv

orders_as_jsonl() { "$peers/duckdb" -c "COPY (FROM read_csv('orders.csv')) TO 'orders.jsonl' (FORMAT json)"; }

megabytes() { echo $(($(stat -c %s "$1") / 1000000)); }

# make_flow INPUT STEPS [FILE]: a flow, flow.json unless named, that prints what the steps give.
make_flow() {
    echo '{"version": 1, "name": "bench", "source": {"type": "file.read", "path": "'"$1"'"},
           "steps": ['"$2"', {"type": "file.write", "path": "-"}]}' >"${3:-flow.json}"
}

# Tools differ in spacing and in what they take for a number, so a run is judged by its tokens.
tokens_in() { LC_ALL=C grep -oP '[0-9a-f]{32}' "$1" | cksum; }

rows=200000
source "$bench/records.sh"
title="$rows records"
orders_as_jsonl
gzip -1 --keep orders.csv
awk -F , 'BEGIN { print "<orders>" } END { print "</orders>" } NR > 1 {
    printf "<order id=\"%s\"><day>%s</day><customer>%s</customer><amount>%s</amount><token>%s</token></order>\n",
        $1, $2, $3, $5, $(NF - 1) }' orders.csv >orders.xml
csv='{"type": "decode", "format": "csv"}' json='{"type": "decode", "format": "json"}'
make_flow orders.csv "$csv"', {"type": "encode", "format": "excel"}' to-excel.json
penstock flow run to-excel.json >orders.xlsx 2>errors
make_flow orders.xlsx '{"type": "decode", "format": "excel"}' from-excel.json
make_flow orders.xml '{"type": "decode", "format": "xml", "records": "order"}' from-xml.json
make_flow orders.csv.gz "$csv" from-gzip.json
make_flow orders.jsonl "$json"', {"type": "encode", "format": "csv", "compress": "gzip"}' to-gzip.json
make_flow orders.csv "$csv"', {"type": "map", "fields": {"order": "${$.id}", "who": "${$.customer}-${$.country}",
    "amount": "${$.amount}", "token": "${$.token}"}}' map.json
make_flow orders.jsonl "$json"', {"type": "validate"}' unchecked.json
jq '.types.Order.json_schema = {type: "object", required: ["id", "token"], properties: {id: {type: "integer"},
    amount: {type: "number", minimum: 0}, country: {enum: ["DE", "FR", "US"]},
    token: {type: "string", pattern: "^[0-9a-f]+$"}}}' unchecked.json >validate.json

wanted=$(tokens_in orders.csv)
unpacked() {
    case $1 in
    *'to Excel') "$root/.servers/bin/python" -m zipfile -e output sheets && cat sheets/xl/worksheets/*.xml ;;
    *) gzip --decompress --force --stdout output ;;
    esac
}
check() { [ "$(tokens_in <(unpacked "$1"))" = "$wanted" ]; }

contender "penstock, CSV to Excel" penstock flow run to-excel.json
contender "penstock, from Excel" penstock flow run from-excel.json
contender "penstock, from XML" penstock flow run from-xml.json
contender "penstock, from gzipped CSV" penstock flow run from-gzip.json
contender "penstock, JSON Lines to gzipped CSV" penstock flow run to-gzip.json
contender "penstock, map" penstock flow run map.json
contender "penstock, JSON Schema" penstock flow run validate.json

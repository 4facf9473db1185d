count=$(scaled 200000)
title="List $count keys in one folder"
source "$bench/keys.sh"
check() { [ "$(grep -o '[0-9]*-part' output | sort -u | wc -l)" = "$count" ] && [ "$(wc -l <output)" = "$count" ]; }

contender penstock penstock s3 ls s3://bench/events/
contender s5cmd "$peers/s5cmd" --endpoint-url "$AWS_ENDPOINT_URL" ls s3://bench/events/

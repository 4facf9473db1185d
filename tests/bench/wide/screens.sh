count=$(scaled 1000000) RTT=1
title="Screens, $count keys, 1 ms round trip"
source "$bench/keys.sh"
"$root/.servers/bin/python" "$bench/screens.py" "$count" >figures
while IFS='|' read -r label wall cpu peak; do
    figure "penstock, $label" "$wall" "$cpu" "$peak"
done <figures

scheme=https
source "$bench/workloads/download-small.sh"

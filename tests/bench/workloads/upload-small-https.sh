scheme=https
source "$bench/workloads/upload-small.sh"

source "$bench/s3.sh"
size=$(scaled 512)
title="Print $size MiB"
large_file "$size"
direct cp files/large s3://bench/files/large
check() { cmp output files/large; }

contender penstock penstock s3 cat s3://bench/files/large
contender s5cmd "$s5cmd" cat s3://bench/files/large
contender rclone "$rclone" cat minio:bench/files/large
contender mc "$mc" cat minio/bench/files/large

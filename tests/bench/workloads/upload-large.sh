source "$bench/s3.sh"
size=$(scaled 512)
title="Upload $size MiB"
large_file "$size"
reset() { forget files; }
check() { holds_large_file files; }

contender penstock penstock s3 cp files/large s3://bench/files/
outsider s5cmd "$s5cmd" cp files/large s3://bench/files/
contender "s5cmd, tuned" "$s5cmd" cp --concurrency 16 --part-size 16 files/large s3://bench/files/
outsider "rclone, tuned" "$rclone" copy files/large minio:bench/files --s3-upload-concurrency 16 \
    --s3-chunk-size 16M --s3-upload-cutoff 16M --s3-disable-checksum --s3-no-check-bucket
contender mc "$mc" cp --quiet files/large minio/bench/files/
outsider "AWS CLI" "$aws" s3 cp --no-progress files/large s3://bench/files/

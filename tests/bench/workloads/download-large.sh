source "$bench/s3.sh"
size=$(scaled 512)
title="Download $size MiB"
large_file "$size"
direct cp files/large s3://bench/files/large
expect_downloads

contender penstock penstock s3 cp s3://bench/files/large got/
contender s5cmd "$s5cmd" cp s3://bench/files/large got/
contender "s5cmd, tuned" "$s5cmd" cp --concurrency 16 --part-size 16 s3://bench/files/large got/
contender rclone "$rclone" copy minio:bench/files/large got
contender "rclone, tuned" "$rclone" copy minio:bench/files/large got --multi-thread-streams 16 \
    --multi-thread-cutoff 16M --multi-thread-chunk-size 16M
outsider mc "$mc" cp --quiet minio/bench/files/large got/
outsider "AWS CLI" "$aws" s3 cp --no-progress s3://bench/files/large got/

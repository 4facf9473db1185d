source "$bench/s3.sh"
count=$(scaled 5000)
title="Download $count x 4 KiB, ${scheme^^}"
small_files files "$count" 4096
direct cp 'files/*' s3://bench/files/
expect_downloads

contender penstock penstock s3 cp s3://bench/files got --recursive
[ "$scheme" = https ] && runs=1 || runs=$ROUNDS
enter "$runs" s5cmd "$s5cmd" cp 's3://bench/files/*' got/
contender "rclone, tuned" "$rclone" copy minio:bench/files got --transfers 256 --checkers 256 \
    --no-check-dest --s3-no-head-object --use-server-modtime
[ "$scheme" = https ] ||
    outsider "mc, tuned" "$mc" mirror --quiet --max-workers 256 minio/bench/files got

source "$bench/s3.sh"
count=$(scaled 5000)
title="Upload $count x 4 KiB, ${scheme^^}"
small_files files "$count" 4096
expect_uploads

contender penstock penstock s3 cp files s3://bench/files --recursive
[ "$scheme" = https ] && runs=1 || runs=$ROUNDS
enter "$runs" s5cmd "$s5cmd" cp 'files/*' s3://bench/files/
contender "rclone, tuned" "$rclone" copy files minio:bench/files --transfers 256 --checkers 256 \
    --no-check-dest --s3-no-head --s3-no-check-bucket
[ "$scheme" = https ] ||
    outsider "mc, tuned" "$mc" mirror --quiet --max-workers 256 files minio/bench/files

source "$bench/s3.sh"
count=$(scaled 3000)
title="Copy $count x 4 KiB on the server"
small_files files "$count" 4096
direct cp 'files/*' s3://bench/files/
reset() { forget copies; }
check() { holds_files copies; }

contender penstock penstock s3 cp s3://bench/files s3://bench/copies --recursive
contender s5cmd "$s5cmd" cp 's3://bench/files/*' s3://bench/copies/
contender "rclone, tuned" "$rclone" copy minio:bench/files minio:bench/copies --transfers 256 --checkers 256 \
    --no-check-dest --s3-no-check-bucket --use-server-modtime

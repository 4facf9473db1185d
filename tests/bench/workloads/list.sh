source "$bench/s3.sh"
folders=$(scaled 100)
title="List $((folders * 200)) keys in $folders folders"
for folder in $(seq -w "$folders"); do
    small_files "files/folder-$folder" 200 16
done
direct cp 'files/*' s3://bench/files/
(cd files && find . -type f -printf '%P\n' | sort) >expected
check() { grep -o 'folder-[0-9]*/file-[0-9]*' output | sort | cmp - expected; }

contender penstock penstock s3 ls s3://bench/files/ --recursive
contender s5cmd "$s5cmd" ls 's3://bench/files/*'
outsider rclone "$rclone" lsl minio:bench/files --use-server-modtime
contender "rclone, tuned" "$rclone" lsl minio:bench/files --use-server-modtime --disable ListR --checkers 64
outsider mc "$mc" ls --recursive minio/bench/files/

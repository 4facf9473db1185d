source "$bench/s3.sh"
title="One listing, start to exit"
small_files files 10 16
direct cp 'files/*' s3://bench/files/
check() { [ "$(grep -c file-0 output)" = 10 ]; }

contender penstock penstock s3 ls s3://bench/files/
contender s5cmd "$s5cmd" ls s3://bench/files/
contender rclone "$rclone" lsl minio:bench/files --use-server-modtime
contender mc "$mc" ls minio/bench/files/
outsider "AWS CLI" "$aws" s3 ls s3://bench/files/

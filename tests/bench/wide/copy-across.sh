source "$bench/s3.sh"
size=$(scaled 512)
title="Copy $size MiB between connections"
large_file "$size"
direct cp files/large s3://bench/files/large
penstock connection add other --endpoint-url "$AWS_ENDPOINT_URL" &>setup.log
export MC_HOST_other=$MC_HOST_minio
reset() { forget copies; }
check() { holds_large_file copies; }

contender penstock penstock s3 cp s3://bench/files/large s3://bench/copies/ --to-connection other
contender rclone "$rclone" copy minio:bench/files/large \
    ":s3,provider=Minio,env_auth,endpoint='$AWS_ENDPOINT_URL':bench/copies" --s3-no-check-bucket
contender mc "$mc" cp --quiet minio/bench/files/large other/bench/copies/

# For the S3 workloads: MinIO behind the relay, with the bucket `bench` and every tool pointed at it.
# Set scheme=https first for TLS.
: "${scheme:=http}"
s5cmd=$peers/s5cmd rclone=$peers/rclone mc=$peers/mc aws=$root/.servers/bin/aws

mkdir certs
if [ "$scheme" = https ]; then
    openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=bench -addext subjectAltName=IP:127.0.0.1 \
        -keyout certs/private.key -out certs/public.crt 2>/dev/null
    # Beside the system's authorities, so that each tool pays for reading those, as it would in use.
    cat /etc/ssl/certs/ca-certificates.crt certs/public.crt >bundle.pem
    export SSL_CERT_FILE=$PWD/bundle.pem
fi

port=$(free_port)
serve env MINIO_UPDATE=off MINIO_BROWSER=off MINIO_ROOT_USER="$AWS_ACCESS_KEY_ID" \
    MINIO_ROOT_PASSWORD="$AWS_SECRET_ACCESS_KEY" \
    "$root/.servers/bin/minio" server --quiet --certs-dir certs --address "127.0.0.1:$port" data &>minio.log
start_relay "$port"

export AWS_ENDPOINT_URL=$scheme://127.0.0.1:$relay_port
export S3_ENDPOINT_URL=$AWS_ENDPOINT_URL
export MC_HOST_minio=$scheme://$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY@127.0.0.1:$relay_port
export RCLONE_CONFIG=/dev/null RCLONE_CONFIG_MINIO_TYPE=s3 RCLONE_CONFIG_MINIO_PROVIDER=Minio
export RCLONE_CONFIG_MINIO_ENV_AUTH=true RCLONE_CONFIG_MINIO_ENDPOINT=$AWS_ENDPOINT_URL

# Setting up and checking go past the relay, and through a tool other than Penstock.
direct() { "$s5cmd" --endpoint-url "$scheme://127.0.0.1:$port" --log "${log:-error}" "$@"; }
wait_until direct --retry-count 0 mb s3://bench

# small_files FOLDER COUNT BYTES
small_files() {
    mkdir -p "$1"
    head -c $(($2 * $3)) /dev/urandom | split --bytes "$3" --numeric-suffixes --suffix-length 5 - "$1/file-"
}

expect_downloads() {
    reset() { rm -rf got && mkdir got; }
    check() { diff --recursive --brief files got; }
}

# Fails unless the objects below this prefix have the names and MD5s of the files in `files`.
holds_files() {
    [ -f digests ] || (cd files && find . -type f -printf '%P\0' | xargs -0 md5sum | awk '{ print $2, $1 }' | sort) >digests
    log=info direct ls --etag "s3://bench/$1/*" | awk '{ print $NF, $(NF - 2) }' | sort | cmp - digests
}

# On MinIO's disk, which is many times quicker than asking it.
forget() { rm -rf "data/bench/$1"; }

expect_uploads() {
    reset() { forget files; }
    check() { holds_files files; }
}

# large_file MIB
large_file() {
    mkdir files
    head -c "$1M" /dev/zero | openssl enc -aes-128-ctr -K "$(printf '%032d' 1)" -iv "$(printf '%032d' 1)" >files/large
}

holds_large_file() { direct cat "s3://bench/$1/large" | cmp - files/large; }

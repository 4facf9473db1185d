source "$bench/s3.sh"
count=$(scaled 5000)
title="Sync $count files, none changed"
small_files files "$count" 4096
touch -d yesterday files/*
direct cp 'files/*' s3://bench/files/
reset() { touch began; }
check() { [ -z "$(find data/bench/files -type f -newer began)" ]; }

contender penstock penstock s3 sync files s3://bench/files
contender s5cmd "$s5cmd" sync files/ s3://bench/files/
contender "rclone, tuned" "$rclone" sync files minio:bench/files --update --use-server-modtime --checkers 64

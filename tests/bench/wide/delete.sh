source "$bench/s3.sh"
count=$(scaled 5000)
title="Delete $count objects"
small_files files "$count" 16
direct cp 'files/*' s3://bench/files/
mv data/bench/files stored
reset() { cp -a stored data/bench/files; }
check() { [ -z "$(find data/bench -type f)" ] && forget files; }

contender penstock penstock s3 rm s3://bench/files --recursive --yes
contender s5cmd "$s5cmd" rm 's3://bench/files/*'
contender mc "$mc" rm --recursive --force minio/bench/files/

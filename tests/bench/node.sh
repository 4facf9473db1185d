# queues.mjs goes beside its packages, where Node.js looks for them.
ln -s "$root/.peers/node/node_modules" .
cp "$bench/queues.mjs" .
queues() { node queues.mjs "$@"; }

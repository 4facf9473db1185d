// keys.mjs PORT COUNT: lists one flat folder of made-up keys, more than a real server could be
// filled with in the time. It answers ListObjectsV2 and nothing else.
import { createServer } from "node:http";

const [port, count] = process.argv.slice(2).map(Number);
const keyAt = (index) => `events/${String(index).padStart(8, "0")}-part.json.gz`;

function firstAfter(key) {
    let [low, high] = [0, count];
    while (low < high) {
        const middle = (low + high) >> 1;
        if (keyAt(middle) > key) high = middle;
        else low = middle + 1;
    }
    return low;
}

createServer((request, reply) => {
    const query = new URL(request.url, "http://127.0.0.1").searchParams;
    const first = Number(query.get("continuation-token") ?? firstAfter(query.get("start-after") ?? ""));
    const end = Math.min(count, first + Number(query.get("max-keys") ?? 1000));
    let xml = `<ListBucketResult><IsTruncated>${end < count}</IsTruncated>`;
    if (end < count) xml += `<NextContinuationToken>${end}</NextContinuationToken>`;
    for (let i = first; i < end; i++) {
        const modified = new Date(1.7e12 + i * 7000).toISOString();
        xml += `<Contents><Key>${keyAt(i)}</Key><LastModified>${modified}</LastModified>` +
            `<ETag>&quot;${String(i).padStart(32, "a")}&quot;</ETag><Size>${(i * 7919) % 100000}</Size>` +
            "<StorageClass>STANDARD</StorageClass></Contents>";
    }
    reply.end(xml + "</ListBucketResult>");
}).listen(port, "127.0.0.1");

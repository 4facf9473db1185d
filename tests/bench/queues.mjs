// The Node.js side of the queue workloads.
//   serve PORT                     fauxqs on loopback
//   fill QUEUE COUNT BYTES GROUPS  makes the queue afresh with numbered messages
//   check FROM TO COUNT            FROM is empty, and TO holds each number once, in order per group
//   many COUNT                     makes so many queues
//   subscribe TOPIC QUEUE          makes the topic, with raw delivery to the queue
//   time FROM TO COUNT             sends lone messages, and prints the median seconds until each arrives
//   move FROM TO COUNT CONSUMERS   the peer: sqs-consumer, batches of ten, until COUNT are deleted
import { Agent } from "node:http";

const [action, ...operands] = process.argv.slice(2);

async function call(operation, request) {
    const reply = await fetch(process.env.DIRECT_ENDPOINT, {
        method: "POST",
        headers: { "content-type": "application/x-amz-json-1.0", "x-amz-target": `AmazonSQS.${operation}` },
        body: JSON.stringify(request),
    });
    if (!reply.ok) throw new Error(`${operation}: ${await reply.text()}`);
    return reply.json();
}

const urlOf = async (QueueName) => (await call("GetQueueUrl", { QueueName })).QueueUrl;

async function serve(port) {
    const { buildApp } = await import("fauxqs");
    await buildApp({ logger: false }).listen({ host: "127.0.0.1", port: Number(port) });
}

async function fill(QueueName, count, bytes, groups) {
    const fifo = QueueName.endsWith(".fifo");
    await urlOf(QueueName).then((QueueUrl) => call("DeleteQueue", { QueueUrl }), () => {});
    const { QueueUrl } = await call("CreateQueue", { QueueName, Attributes: fifo ? { FifoQueue: "true" } : {} });
    const step = Math.max(1, Math.min(10, Math.floor(1000000 / bytes)));
    for (let first = 0; first < count; first += step) {
        const Entries = Array.from({ length: Math.min(step, count - first) }, (_, i) => ({
            Id: `${i}`,
            MessageBody: `{"n":${first + i},"pad":"`.padEnd(bytes - 2, "x") + '"}',
            ...(fifo && { MessageGroupId: `${(first + i) % groups}`, MessageDeduplicationId: `${first + i}` }),
        }));
        await call("SendMessageBatch", { QueueUrl, Entries });
    }
}

async function check(from, to, count) {
    const { Attributes } = await call("GetQueueAttributes", { QueueUrl: await urlOf(from), AttributeNames: ["All"] });
    const left = Number(Attributes.ApproximateNumberOfMessages) + Number(Attributes.ApproximateNumberOfMessagesNotVisible);
    const QueueUrl = await urlOf(to);
    const numbers = [];
    const latest = new Map();
    for (;;) {
        const { Messages = [] } = await call("ReceiveMessage", { QueueUrl, MaxNumberOfMessages: 10, AttributeNames: ["All"] });
        if (Messages.length === 0) break;
        for (const { Body, Attributes: { MessageGroupId } } of Messages) {
            const { n } = JSON.parse(Body);
            if (MessageGroupId && n < latest.get(MessageGroupId)) throw new Error(`${n} is out of order`);
            latest.set(MessageGroupId, n);
            numbers.push(n);
        }
        await call("DeleteMessageBatch", { QueueUrl, Entries: Messages.map(({ ReceiptHandle }, i) => ({ Id: `${i}`, ReceiptHandle })) });
    }
    if (left > 0 || numbers.length != count || new Set(numbers).size != count) {
        throw new Error(`${left} left behind, ${numbers.length} arrived, of ${count}`);
    }
}

async function many(count) {
    const { SQSClient, CreateQueueCommand } = await import("@aws-sdk/client-sqs");
    const sqs = new SQSClient({ endpoint: process.env.DIRECT_ENDPOINT, requestHandler: { httpAgent: new Agent({ keepAlive: true, maxSockets: 8 }) } });
    await Promise.all(Array.from({ length: count }, (_, i) => sqs.send(new CreateQueueCommand({ QueueName: `queue-${i}` }))));
}

async function subscribe(Name, queue) {
    const { SNS } = await import("@aws-sdk/client-sns");
    const sns = new SNS({ endpoint: process.env.DIRECT_ENDPOINT });
    const { TopicArn } = await sns.createTopic({ Name });
    const { Attributes } = await call("GetQueueAttributes", { QueueUrl: await urlOf(queue), AttributeNames: ["QueueArn"] });
    await sns.subscribe({ TopicArn, Protocol: "sqs", Endpoint: Attributes.QueueArn, Attributes: { RawMessageDelivery: "true" } });
}

async function time(from, to, count) {
    const [source, target] = await Promise.all([from, to].map(urlOf));
    const waits = [];
    for (let i = 0; i < count; i++) {
        const start = performance.now();
        await call("SendMessage", { QueueUrl: source, MessageBody: `${i}` });
        const { Messages } = await call("ReceiveMessage", { QueueUrl: target, WaitTimeSeconds: 20 });
        if (Messages[0].Body != i) throw new Error(`${i} did not arrive`);
        waits.push(performance.now() - start);
        await new Promise((resume) => setTimeout(resume, 100));
    }
    console.log((waits.sort((a, b) => a - b)[count >> 1] / 1000).toFixed(3));
}

async function move(from, to, count, consumers) {
    const { Consumer } = await import("sqs-consumer");
    const { SQSClient, SendMessageBatchCommand, GetQueueUrlCommand } = await import("@aws-sdk/client-sqs");
    const httpAgent = new Agent({ keepAlive: true, maxSockets: 256 });
    const sqs = new SQSClient({ useQueueUrlAsEndpoint: false, requestHandler: { httpAgent } });
    const [queueUrl, QueueUrl] = await Promise.all(
        [from, to].map(async (QueueName) => (await sqs.send(new GetQueueUrlCommand({ QueueName }))).QueueUrl));
    async function handleMessageBatch(messages) {
        const Entries = messages.map(({ Body, MessageId, MessageAttributes, Attributes }, i) => ({
            Id: `${i}`, MessageBody: Body, MessageAttributes,
            ...(to.endsWith(".fifo") && { MessageGroupId: Attributes.MessageGroupId, MessageDeduplicationId: MessageId }),
        }));
        // A request holds 1 MiB at most.
        const step = Math.max(1, Math.floor(1000000 / messages[0].Body.length));
        const sent = [];
        for (let first = 0; first < Entries.length; first += step) {
            const { Successful = [] } = await sqs.send(new SendMessageBatchCommand({ QueueUrl, Entries: Entries.slice(first, first + step) }));
            sent.push(...Successful.map(({ Id }) => messages[Id]));
        }
        return sent;
    }
    let moved = 0;
    for (let i = 0; i < consumers; i++) {
        const consumer = Consumer.create({ sqs, queueUrl, batchSize: 10, attributeNames: ["All"], messageAttributeNames: ["All"], handleMessageBatch });
        consumer.on("message_processed", () => ++moved == count && setImmediate(() => process.exit(0)));
        consumer.start();
    }
}

await { serve, fill, check, many, subscribe, time, move }[action](...operands);

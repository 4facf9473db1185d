/* A scripted HTTP server on loopback, inside the test's own process.
 *
 *     static void fail_sends(const MockRequest *request, MockReply *reply, void *data) {
 *         if (text_equal(request->operation, "SendMessageBatch")) {
 *             mock_reply_error(request, reply, 500, "InternalError");
 *         } else {
 *             mock_forward(request, reply, ((const Server *)data)->endpoint);
 *         }
 *     }
 *     g_autoptr(Mock) mock = mock_start(fail_sends, (void *)backend);
 *     use_mock(mock);
 */
#pragma once

#include "servers.h"

typedef struct Mock Mock;

typedef struct {
    Mock *mock;
    char *method;
    char *target;    /* as sent: "/bucket/a%20b?tagging=" */
    char *path;      /* decoded */
    Pairs *query;    /* decoded */
    Pairs *headers;  /* names in lower case */
    GBytes *body;    /* a NUL follows its end */
    char *text;      /* the same bytes */
    char *operation; /* "ReceiveMessage", "Publish", "UploadPart"; S3's assume path style */
    int number;      /* 1 for the first request of this operation */
} MockRequest;

typedef enum {
    MOCK_WHOLE,
    MOCK_CUT,   /* promises the whole body, sends half of it and hangs up */
    MOCK_DROP,  /* hangs up without a reply */
    MOCK_STALL, /* says nothing until the client hangs up or the mock stops */
} MockDelivery;

/* Starts as an empty 200. Content-Length is added unless `headers` has one. */
typedef struct {
    int status;
    Pairs *headers;
    GString *body;
    MockDelivery delivery;
} MockReply;

/* Runs on one thread for each connection, so it must not use cmocka's assertions. */
typedef void (*MockHandler)(const MockRequest *request, MockReply *reply, void *data);

Mock *mock_start(MockHandler handler, void *data);
/* Answers one operation with AccessDenied, and passes the rest on. */
Mock *mock_start_denying(const Server *backend, const char *operation);
/* Hangs up on every client, and waits for the handlers. */
void mock_free(Mock *mock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mock, mock_free)

const char *mock_endpoint(const Mock *mock); /* "http://127.0.0.1:PORT" */
/* With a client that has the test keys. */
const Server *mock_server(const Mock *mock);
/* Also points the environment at it. */
const Server *use_mock(const Mock *mock);

/* Any server on that port that takes the test keys. The caller frees the client. */
Server server_describe(int port);

/* The log. A NULL operation stands for all. Requests last as long as the mock. */
int mock_count(Mock *mock, const char *operation);
/* From 0; NULL past the end. */
const MockRequest *mock_request(Mock *mock, const char *operation, int index);
/* From now on only counts, for tests that move much data. */
void mock_stop_logging(Mock *mock);
/* While it is gone, connections are refused, and those that were open are closed. */
void mock_set_gone(Mock *mock, bool gone);

/* For handlers. */
void mock_reply(MockReply *reply, int status, const char *body);
/* An AWS error, in the shape that the request's service uses. */
void mock_reply_error(const MockRequest *request, MockReply *reply, int status, const char *code);
/* Passes the request to a plain-HTTP server with its Host header, so that its signature holds, and
 * puts the answer in `reply`, which the handler may then change. */
void mock_forward(const MockRequest *request, MockReply *reply, const char *endpoint);

/* The mock's side of HTTP/1.1, written out by hand because a real server never misbehaves. */
#pragma once

#include "mock.h"

/* NULL once the client has gone. */
MockRequest *mock_wire_read(GDataInputStream *in, GOutputStream *out, GCancellable *cancellable);
void mock_request_free(void *request);

/* False when the connection is to be closed. */
bool mock_wire_write(const MockRequest *request, const MockReply *reply, GOutputStream *out,
                     GCancellable *cancellable);

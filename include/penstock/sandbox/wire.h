/* The server's side of AWS's protocols, shared by the sandbox and the tests' own servers. */
#pragma once

#include "penstock/aws/endpoint.h"
#include "penstock/base/pairs.h"

/* Undoes percent-encoding, reading '+' as a space. Text that is badly encoded stays as it is. */
char *wire_decode(const char *text);
/* A query or a posted form, which may be NULL. A bare name has an empty value. */
Pairs *wire_parse_form(const char *text);

/* NULL unless the request is for SQS. */
const char *wire_sqs_operation(const Pairs *headers);
/* Whether a request that is not for SQS is for SNS or STS. */
bool wire_is_form(const char *method, const char *path);
/* AWS's name for a path-style request, or "" for one that Penstock never makes. */
const char *wire_s3_operation(const char *method, const char *path, const Pairs *query,
                              const Pairs *headers);

/* The body of a refusal. */
void wire_append_error(GString *out, AwsService service, const char *code, const char *message);

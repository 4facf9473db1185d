/* Servers on loopback. Each starts on first use, is shared by the program's tests, and stops when
 * the program ends. A test that needs one that is not installed is skipped. */
#pragma once

#include "program.h"

#include "penstock/aws/client.h"

#define TEST_ACCESS_KEY "AKIAPENSTOCKTEST0000"
#define TEST_SECRET_KEY "made-up-secret-for-penstock-tests-000000"
#define TEST_REGION "us-east-1"

typedef struct {
    const char *endpoint; /* "http://127.0.0.1:PORT" */
    int port;
    const char *access_key;
    const char *secret_key;
    const char *region;
    AwsClient *client; /* for setting up and checking */
    Process *process;
} Server;

/* These also point the environment at the server, for the sessions and programs that follow. */
const Server *use_moto(void);
const Server *use_minio(void);
void use_server(const Server *server);

/* For a server of another kind or setting. `command` must listen on `port`. */
Server *server_start(const char *const *command, const char *const *environment, int port);
int free_port(void);
/* The path of a program from conda-forge, such as "aws"; skips the test without it. */
const char *fetched_program(const char *name);
/* The real AWS CLI, on the server in use. */
#define aws_cli(...) run_program(ARGUMENTS(fetched_program("aws"), __VA_ARGS__), NULL)

/* A client of the caller's own, with the test keys unless `secret_key` is given. */
AwsClient *client_for(const char *endpoint, const char *secret_key);

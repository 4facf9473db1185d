/* The command table. */
#include "groups.h"

const Command *const command_groups[] = {
    connection_commands,
    queue_commands,
    queue_job_commands,
    topic_commands,
    s3_commands,
    s3_event_commands,
    flow_commands,
    flow_debug_commands,
    sandbox_commands,
    completion_commands,
    NULL,
};

static bool launch(Invocation *invocation, GError **error) {
    return cli_open_screens(invocation, (Launch){.target = invocation->operands[0]}, error);
}

const Command launch_command = {
    .name = "",
    .operands = "[s3://BUCKET/PREFIX|QUEUE_URL|FLOW.json]",
    .summary = "Open the screens",
    .example = "penstock --demo",
    .opens_screens = true,
    .run = launch,
};

const Field global_fields[] = {
    {.name = "connection",
     .alias = "c",
     .type = FIELD_CONNECTION,
     .offset = offsetof(GlobalFlags, connection),
     .help = "Use this saved connection."},
    {.name = "profile",
     .offset = offsetof(GlobalFlags, profile),
     .help = "Use this profile from ~/.aws."},
    {.name = "region",
     .type = FIELD_REGION,
     .offset = offsetof(GlobalFlags, region),
     .help = "Use this region."},
    {.name = "endpoint_url",
     .offset = offsetof(GlobalFlags, endpoint_url),
     .help = "Talk to this server instead of AWS."},
    {.name = "ca_bundle",
     .type = FIELD_FILE,
     .offset = offsetof(GlobalFlags, ca_bundle),
     .help = "Trust the certificates in this file."},
    {.name = "no_sign_request",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(GlobalFlags, no_sign_request),
     .help = "Use no credentials, as for a public bucket."},
    {.name = "json",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(GlobalFlags, json),
     .help = "Print JSON Lines, one object per thing."},
    {.name = "yes",
     .alias = "y",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(GlobalFlags, yes),
     .help = "Confirm without asking."},
    {.name = "demo",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(GlobalFlags, demo),
     .help = "Work on a made-up shop in a sandbox that is thrown away on exit."},
    {.name = "help",
     .alias = "h",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(GlobalFlags, help),
     .help = "Show help."},
    {.name = "version",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(GlobalFlags, version),
     .help = "Show the version."},
    {0},
};

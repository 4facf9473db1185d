/* A command, and what it gets to work with. */
#pragma once

#include "penstock/base/field.h"
#include "penstock/base/text.h"
#include "penstock/data/json.h"
#include "penstock/service/launch.h"
#include "penstock/service/session.h"

typedef struct Invocation Invocation;

typedef struct {
    const char *name;     /* "queue list" */
    const char *operands; /* "QUEUE [BODY]" or "FILE...", which also says how many there may be */
    const char *summary;
    const char *details; /* an optional paragraph for --help and the manual */
    const char *example;
    const Field *fields; /* its flags; these win over a global flag of the same name */
    size_t settings_size;
    bool opens_screens; /* leaves signals to them */
    /* False with no error means that the failure has been reported already. */
    bool (*run)(Invocation *invocation, GError **error);
} Command;

/* Each group's table ends with {0}; the list of groups ends with NULL. */
extern const Command *const command_groups[];
extern const Command launch_command; /* what runs when no command is named */
extern const Field global_fields[];

typedef struct {
    char *connection;
    char *profile;
    char *region;
    char *endpoint_url;
    char *ca_bundle;
    bool no_sign_request;
    int request_payer; /* FIELD_UNSET, or its one choice */
    bool json;
    bool yes;
    bool demo;
    bool help;
    bool version;
} GlobalFlags;

struct Invocation {
    const Command *command;
    GStrv operands; /* NULL-ended, so an optional last one reads as NULL */
    void *settings; /* filled from the command's fields */
    Pairs *flags;   /* the command's own flags as given, in order, by field name */
    GlobalFlags global;
    GCancellable *cancellable; /* the first interrupt */
    GCancellable *abandon;     /* the second */
    OpenScreens open_screens;
    Session *session; /* use cli_session() */
};

/* The connection that -c, or else the flags and the environment, describe. Borrowed. */
Session *cli_session(Invocation *invocation, GError **error);
/* A new reference to the saved connection `name`, or to cli_session() when that is NULL. */
Session *cli_session_named(Invocation *invocation, const char *name, GError **error);
/* Fills in the connection, and opens the screens. */
bool cli_open_screens(Invocation *invocation, Launch launch, GError **error);

/* True with --yes or a yes on the terminal; with neither, an error that names --yes. */
bool cli_confirm(const Invocation *invocation, const char *question, GError **error);

/* These print one line, with the formatted text escaped: to standard output, and to standard
 * error. Any thread may call them. */
void cli_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_print_json(const Json *value);
/* Each line of `text`; a line feed at its end adds none. */
void cli_print_lines(const char *text, int indent);
void cli_print_indented(const Json *value, int indent);
/* Labels and values in two columns. */
void cli_print_description(const Pairs *description);
/* Prints `value`, as the member `name` of an object under --json. False when it is NULL, so that a
 * command can end with it. */
bool cli_print_result(const Invocation *invocation, const char *name, const char *value);
/* Whether standard output has failed, as when its reader has gone: time to stop. */
bool cli_output_failed(void);

/* Columns for people. A heading that starts with '>' aligns its column to the right. */
typedef struct TextTable TextTable;
TextTable *text_table_new(const char *const *headings);
/* One cell for each heading; NULL is blank. */
void text_table_add(TextTable *table, const char *const *cells);
/* Headings that are all empty are left out. */
void text_table_print(const TextTable *table);
void text_table_free(TextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextTable, text_table_free)

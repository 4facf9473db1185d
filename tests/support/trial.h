/* Numbered records, carried from one end to another by the real program, through a proxy that can
 * misbehave, and then accounted for.
 *
 *     g_autoptr(Trial) trial = trial_new(&from_queue, &to_file, 200);
 *     trial_set_faults(trial, 0.1);
 *     trial_kill(trial, 30);
 *     trial_complete(trial);
 */
#pragma once

#include "account.h"
#include "proxy.h"
#include "shelf.h"

#include "penstock/flow/run.h"

typedef struct Trial Trial;

/* A source or a destination. */
typedef struct {
    const char *name;
    /* Makes it, fills it if it is a source, and sets `place` and the trial's part of the flow. */
    void (*prepare)(Trial *trial, Whereabouts where);
    /* Tells the account what it holds. This may empty it. */
    void (*collect)(Trial *trial, Whereabouts where);
    bool ordered;
    bool keeps;  /* a source that still has its records afterwards */
    bool merges; /* a destination that takes a repeat without keeping a second copy */
} End;

extern const End from_queue, from_fifo_queue, from_receive_step, from_bucket, from_kept_bucket,
    from_object, from_events, from_replay, from_file, from_export;
extern const End to_queue, to_fifo_queue, to_topic, to_fifo_topic, to_objects, to_gathered_objects,
    to_file, to_export, to_kafka;

enum {
    TRIAL_GROUPS = 8,
    TRIAL_VISIBILITY_SECONDS = 10
};

struct Trial {
    const char *name;
    const End *ends[2];   /* by Whereabouts */
    const char *place[2]; /* a queue's URL, a bucket, a path or a Kafka topic */
    const char *queue;    /* the URL of the one that the flow receives from; or NULL */
    int count;
    const char *source; /* the parts of the flow, as for json_text() */
    const char *first_steps;
    const char *last_steps;
    const char *destination;
    const char *const *command; /* the flow's run, unless a test sets another */

    const Server *server; /* the sandbox itself, which never misbehaves */
    Proxy *proxy;
    Account *account;
    guint32 seed; /* follows from the ends' names and from SEED in the environment */
    GRand *random;
    int kills;
    Tally tally; /* of all the runs that ended with a receipt */
};

Trial *trial_new(const End *from, const End *to, int count);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)
/* Saves the flow with these further members ("'concurrency':1," or ""), and returns its path. */
const char *trial_flow(const Trial *trial, const char *members);

/* Every kind of fault, in this share of the requests. */
void trial_set_faults(Trial *trial, double rate);
/* Checks that a run's receipt adds up, and that its exit status agrees with it. */
Outcome trial_check_receipt(Trial *trial, Outcome outcome);
Outcome trial_run(Trial *trial);
/* Starts a run, and kills it after a seeded number of requests, `most_requests` at most. */
void trial_kill(Trial *trial, int most_requests);
/* Lets the visibility of whatever a run has left hidden run out. */
void trial_pass_time(void);

/* Looks into both ends. Call it once, last. */
Balance trial_balance(Trial *trial);
/* Runs the command as often as it takes, and checks that every record has arrived. */
Balance trial_complete(Trial *trial);

/* For cmocka's list of tests, with `ends` as the test's state. */
#define BETWEEN(test, from, to)                                                                    \
    {                                                                                              \
#test " " #from " " #to, test, NULL, NULL, (void *)(const End *[]) {                       \
            &(from), &(to)                                                                         \
        }                                                                                          \
    }
Trial *trial_from_state(void **state, int count);

/* The mock broker behind to_kafka. While it is gone, connections are refused. */
void kafka_set_gone(bool gone);
/* Its next produce requests fail in the ways that a producer is meant to ride out. */
void kafka_add_faults(void);

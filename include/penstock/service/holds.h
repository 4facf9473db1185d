/* Keeps received SQS messages hidden until each is deleted or released: renews their visibility,
 * and batches the calls. Messages are named by id. Threads share it, and only the waits and
 * holds_free() block. */
#pragma once

#include "penstock/aws/sqs.h"
#include "penstock/service/session.h"

typedef struct Holds Holds;

typedef enum {
    HOLD_LOST,      /* renewing failed for good, so others may receive the message */
    HOLD_UNDELETED, /* three tries, a second apart, did not delete it, so it will come again */
} HoldTrouble;

/* Called on a thread of the holds' own. */
typedef void (*OnHoldTrouble)(HoldTrouble trouble, const char *id, const GError *cause, void *data);

/* The visibility to receive with, given a queue's or a setting's: long enough to be renewed. */
int holds_visibility(gint64 seconds);

Holds *holds_new(Session *session, const char *queue_url, int visibility_seconds,
                 OnHoldTrouble on_trouble, void *data);
/* Once `abandon` is cancelled, a wait gives the calls two seconds more and then cuts them off. */
void holds_end_with(Holds *holds, GCancellable *abandon);
/* Releases whatever is still held, and waits for that. */
void holds_free(Holds *holds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Holds, holds_free)

/* False for a message that is held or being deleted, whose newer receipt handle is then used. */
bool holds_add(Holds *holds, const SqsMessage *message);
void holds_delete(Holds *holds, const char *id);
/* Makes it visible at once. */
void holds_release(Holds *holds, const char *id);
/* Stops renewing it, so that it comes back when its visibility runs out. */
void holds_forget(Holds *holds, const char *id);
/* Returns once every delete and release so far has ended. */
void holds_wait(Holds *holds);
/* Returns once few enough deletes are outstanding to receive more, or `stop` is cancelled. */
void holds_wait_for_room(Holds *holds, GCancellable *stop);

/* Deletes up to AWS_BATCH_ENTRIES receipt handles with three tries, a second apart. Each of
 * `errors` (NULL before) gets why that one could not be deleted. */
void holds_delete_handles(Session *session, const char *queue_url, const char *const *handles,
                          size_t count, GCancellable *cancellable, GError **errors);

/* Between the topics screen and its dialogs. */
#pragma once

#include "penstock/service/topics.h"
#include "penstock/tui/tui.h"

typedef struct {
    Screen *screen;
    Table *list;
    GStrv arns;
    char *shown;     /* the topic of the lower pane; or NULL */
    TopicInfo *info; /* of that topic, once it has been read */
    Table *subscriptions;
    Rect lower;
    bool below; /* the lower pane has the keyboard */
} Topics;

/* Each is NULL when there is none. */
const char *topics_selected(const Topics *topics);
const Subscription *topics_selected_subscription(const Topics *topics);
void topics_refresh(void *state);

void topics_create(void *state);
void topics_delete(void *state);
void topics_subscribe(void *state);
void topics_unsubscribe(void *state);

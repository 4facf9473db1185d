/* The parts of the bucket browser. */
#pragma once

#include "screens.h"

#include "penstock/service/entries.h"
#include "penstock/service/location.h"

/* Which of a folder's entries a pane lists. */
typedef enum {
    SCOPE_ALL,
    SCOPE_PREFIX, /* those that start with the text */
    SCOPE_FROM,   /* those from the text on */
    SCOPE_FIND,   /* the files at any depth that match a query, which the text describes */
} PaneScope;

typedef struct {
    Screen *screen;
    Table *table;
    Rect area;
    Location *folder;
    PaneScope scope;
    char *scope_text;
    Pairs *query; /* of find_fields: the last search, also once it is over */
    Entries *entries;
    Entries *incoming; /* a refresh, until it has caught up with `entries` */
    char *wanted;      /* a name that was asked for, and may turn out to be a folder's */
    int depth;         /* how many folders were opened since the last jump */
    bool stale;        /* something changed while it was being listed */
} Pane;

typedef struct {
    Screen *screen;
    Session *session; /* the one that it was opened with */
    Pane panes[2];
    int active;
    bool zoomed;
} Browser;

extern const Field find_fields[];

void pane_init(Pane *pane, Screen *screen);
void pane_clear(Pane *pane);
/* Shows a folder; or the folder of anything else, with that selected. */
void pane_go(Pane *pane, const Location *location);
void pane_enter(Pane *pane);
void pane_go_up(Pane *pane);
void pane_narrow(Pane *pane, PaneScope scope, const char *text);
/* Takes a Pane. Lists it again, keeping the rows, selection and marks meanwhile. */
void pane_refresh(void *state);
/* The same, but lets a listing that is under way end first. */
void pane_refresh_soon(Pane *pane);
void pane_draw(Pane *pane, Rect area, bool focused);

bool pane_lists_buckets(const Pane *pane);
/* NULL when the pane is empty. */
const Entry *pane_entry(const Pane *pane);
Location *pane_selected(const Pane *pane);
/* The Locations that are marked, or else selected. */
GPtrArray *pane_chosen(const Pane *pane);

/* browser_listing.c */
void pane_list(Pane *pane);
/* Adds up the chosen folders. */
void pane_measure(Pane *pane);
void pane_stop_measuring(Pane *pane);

Pane *browser_pane(Browser *browser);
Pane *browser_other_pane(Browser *browser);
/* What "s3://" means in the active pane: its connection, or else the other's. */
Session *browser_session(Browser *browser);

/* The actions that ask something first. Each takes the Browser. browser_search.c: */
void browser_go_to(void *state);
void browser_choose_connection(void *state);
void browser_search_prefix(void *state);
void browser_skip_to(void *state);
void browser_find(void *state);
/* browser_changes.c: */
void browser_copy(void *state);
void browser_move(void *state);
void browser_sync(void *state);
void browser_rename(void *state);
void browser_delete(void *state);
void browser_create(void *state);

/* Where a connection starts: its own bucket and prefix, or the list of buckets. */
Location *browser_home(Session *session);

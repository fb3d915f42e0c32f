/* How a check of diagnose is declared. Its code, its focus words, the facts that it needs, its rule and its line in the
 * manual are one entry in the table of its area. diagnosis.c reads each source of facts once, and applies a rule only
 * if all that it needs was read. So a check that could not look is `skipped`, and cannot say `ok`. */
#pragma once

#include "db/db.h"

typedef struct Diagnosis Diagnosis;

/* Sources are read in this order, so that what shows an outage is known even if time runs out. */
typedef enum {
    STAGE_URGENT,
    STAGE_CATALOG,
    STAGE_ASIDE, /* by now every `read_aside` has ended */
    STAGE_PLANNING,
    STAGE_AFTER_WATCH, /* wanting one of these makes diagnose watch a busy database while it reads the others */
} FactStage;

enum { MAX_SOURCES_NAMED = 4 };

typedef struct FactSource FactSource;

struct FactSource {
    const char *title; /* shown as progress */
    FactStage stage;
    size_t size;                                /* of its facts, which start zeroed; see diagnosis_facts() */
    const FactSource *needs[MAX_SOURCES_NAMED]; /* read first; if one fails, so does this. None of a later stage. */
    const FactSource *uses[MAX_SOURCES_NAMED];  /* read first too, but it can do without them */
    /* Optional: the first reading of counters, as the watch begins. Not called if there is no watch. */
    Error *(*begin)(Diagnosis *diagnosis, void *facts);
    /* Optional, for a long reading that needs no other source. In a large catalog it runs on a second thread and
     * connection, during STAGE_CATALOG. Its source is of STAGE_ASIDE, and may do without `read`. */
    Error *(*read_aside)(const TALLOC_CTX *ctx, const Db *db, void *facts);
    /* The message and hint of an error become the reason of the checks that are skipped. */
    Error *(*read)(Diagnosis *diagnosis, void *facts);
};

typedef struct {
    const char *code;
    const char *topics; /* the starts of focus words that ask for it, joined by commas; may be NULL */
    const FactSource *needs[MAX_SOURCES_NAMED];
    const FactSource *uses[MAX_SOURCES_NAMED];
    /* Adds findings to diagnosis->report. Checks with the same needs may share a rule, which then runs once. */
    void (*rule)(Diagnosis *diagnosis);
    /* The three cells of its row in docs/findings/checks.md. */
    const char *means;
    const char *severity;
    const char *remedy;
} Check;

typedef struct {
    const char *name;
    const char *topics;       /* that ask for all its checks */
    const char *introduction; /* in the manual; may be NULL */
    const Check *checks;      /* ends in {0} */
} CheckArea;

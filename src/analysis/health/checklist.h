/* The checks of a diagnosis, one for each finding code: which are wanted, and how each ended. */
#pragma once

#include "report/report.h"

typedef enum { AREA_SESSIONS, AREA_SERVER, AREA_ACCESS, AREA_TABLES, AREA_SCHEMA, AREA_WORKLOAD, AREA_COUNT } Area;

typedef struct {
    const char *code;
    Area area;
    bool is_wanted;
    bool has_found;
    const char *absorbed_by;
    const char *gap; /* why it could not run, or not in full, and what it needs */
} Check;

typedef LIST(Check) Checklist;

/* With every check wanted. */
Checklist checklist_new(const TALLOC_CTX *ctx);
/* Narrows it to the codes, areas or topics that `focus` names. False, and unchanged, if it names none. */
bool checklist_focus(const TALLOC_CTX *ctx, Checklist *list, const char *focus);
bool checklist_wants(const Checklist *list, const char *code);
bool checklist_wants_area(const Checklist *list, Area area);
size_t checklist_wanted_count(const Checklist *list);

/* The first reason given stays; NULL is none. */
void checklist_skip(Checklist *list, const char *code, const char *reason);
void checklist_skip_area(Checklist *list, Area area, const char *reason);
/* What this check found is reported under another code. */
void checklist_absorb(Checklist *list, const char *code, const char *cause);
/* Drops the findings of checks that are not wanted, and marks the checks of the others. */
void checklist_record(Checklist *list, Report *report);
/* The table `checks`. */
void checklist_report(const Checklist *list, Report *report);

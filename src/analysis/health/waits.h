/* The rules on what sessions waited for, and how their transactions ended, while the database was watched. */
#pragma once

#include "analysis/health/watch.h"
#include "report/report.h"

/* LOCK_CONTENTION. Leaves out the waits that check_blocking() reports for `sessions`. */
void check_contention(const Watch *watch, const SessionList *sessions, Report *report);
/* WAIT_HOTSPOT */
void check_wait_hotspots(const Watch *watch, Report *report);
/* DEADLOCKS */
void check_deadlocks(const Watch *watch, Report *report);
/* Whether the counters hold so many rollbacks that it matters how many are those of other pgsounder processes. */
bool rollbacks_have_piled_up(const DatabaseCounters *counters);
/* HIGH_ROLLBACK_RATE. `recorded_own` is the transactions of all pgsounder processes, or NAN. */
void check_rollbacks(const Watch *watch, double recorded_own, Report *report);
/* CONNECTION_CHURN. Returns why it could not tell, or NULL. */
const char *check_churn(const Watch *watch, Report *report);
/* SUBTRANSACTION_OVERFLOW. Returns why it could not tell, or NULL. */
const char *check_subtransactions(const Watch *watch, const SessionFacts *facts, Report *report);
/* Why the samples may miss waits, or NULL. */
const char *watch_gap(const TALLOC_CTX *ctx, const Watch *watch);

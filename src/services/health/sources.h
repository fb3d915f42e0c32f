/* The sources of facts that checks of several areas need. */
#pragma once

#include "services/health/check.h"

/* A Watch (analysis/health/watch.h). Name it in a check to see what is happening now. */
extern const FactSource source_watch;
/* SessionFacts: who is connected, at the end of the watch if there is one. */
extern const FactSource source_sessions;
/* ReplicaFactsList */
extern const FactSource source_replicas;
/* IndexFacts; also sets diagnosis->schema. */
extern const FactSource source_schema;
/* Completes the `scans` of its indexes. Name it wherever they matter. */
extern const FactSource source_index_scans;
/* Sets diagnosis->tables. */
extern const FactSource source_tables;
/* Sets diagnosis->unindexed_keys. They are reported last, so the workload can take out one that it explains. */
extern const FactSource source_unindexed_keys;

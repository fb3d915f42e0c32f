/* Which indexes are in use, on the primary and on every configured replica. */
#pragma once

#include "services/health/replicas.h"

/* Corrects the server's counts of scans by what the history and the replicas know. */
void index_usage_complete(Call *call, const ReplicaFactsList *replicas, IndexFacts *facts);
/* The unused and the duplicates. An unused one is proven safe to drop only if it has been counted for a week and no
 * recorded statement is planned with it. */
SpareIndexList index_usage_spare(Call *call, const IndexFacts *facts);

/* Divides a plan's cost and time among its nodes. EXPLAIN gives both with the children included, and for one loop. */
#pragma once

#include "analysis/plan/plan.h"

/* Fills the fields of each node that are worked out from the whole tree. */
void plan_work_out_shares(Plan *plan);

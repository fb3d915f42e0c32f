/* The best set of indexes according to the plans that a search knows. It asks for no cost. */
#pragma once

#include "analysis/index/search.h"

/* Greedy by gain for the room taken, then swaps until none helps. `start` is improved too, and the better one wins. */
IndexSet index_choose(const SearchProblem *problem, const IndexSet *start);

/* Solves each working set with second-order SMO: a work-group for each, four slots for each lane.
 *
 * The steps are serial, so their latency is what counts. Slopes stay in registers, as offsets from
 * the middle of their group's range. Each of a step's two maxima is one atomic_max over keys that
 * pack a value and a slot. The first lane moves beta, in double, while the second row of the tile
 * is on its way from memory. */

/* Bounds the length of a launch. */
#ifndef ROUND_STEPS
#define ROUND_STEPS 8192
#endif

struct set {
    double beta[SET_SIZE], low[SET_SIZE], high[SET_SIZE];
    real4 diagonal[GROUP_SIZE];
    real4 shown[GROUP_SIZE];  /* slopes, for the step's first variable; else scratch */
    real4 wishes[GROUP_SIZE]; /* step lengths, for its second */
    uchar4 freedom[GROUP_SIZE];
    uint rising_key, falling_key, open;
    real length;
};

#define SLOT(k) (LANE * LANE_SLOTS + (k))
#define AT_SLOT(type, array, slot) (((local type *)(array))[slot])

/* Orders by the leading bits of the value, and then by the lower slot. Never zero. */
static inline uint key_of(real value, int slot)
{
#if REAL_IS_DOUBLE
    int bits = (int)(as_long(value) >> 32);
#else
    int bits = as_int(value);
#endif
    return ((uint)(bits ^ (bits >> 31 | INT_MIN)) | (SET_SIZE - 1)) ^ (uint)slot;
}

static inline int slot_of(uint key)
{
    return ~key & (SET_SIZE - 1);
}

/* The largest x and the largest y over the work-group. */
static inline double2 group_maximum(double2 own, local double *tree)
{
    SYNC();
    vstore2(own, LANE, tree);
    for (int reach = GROUP_SIZE / 2; reach > 0; reach /= 2) {
        SYNC();
        if (LANE < reach)
            vstore2(fmax(vload2(LANE, tree), vload2(LANE + reach, tree)), LANE, tree);
    }
    SYNC();
    return vload2(0, tree);
}

/* The sum of the counts up to and including this lane's. */
static inline int running_total(int own, local int *tree)
{
    for (int reach = 1; reach < GROUP_SIZE; reach *= 2) {
        SYNC();
        tree[LANE] = own;
        SYNC();
        own += LANE >= reach ? tree[LANE - reach] : 0;
    }
    return own;
}

/* Sets the slopes as offsets, and returns the gap: that of the whole subproblem, since the set
 * holds its extremes. */
static inline double centre_slopes(real slope[LANE_SLOTS], const double exact[LANE_SLOTS],
                                   const int groups_of[LANE_SLOTS], int groups,
                                   local struct set *set)
{
    double gap = 0;
    for (int group = 0; group < groups; group++) {
        double2 ends = -INFINITY;
        UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++) {
            int freedom = AT_SLOT(uchar, set->freedom, SLOT(k));
            ends.x = freedom & CAN_RISE(group) ? fmax(ends.x, exact[k]) : ends.x;
            ends.y = freedom & CAN_FALL(group) ? fmax(ends.y, -exact[k]) : ends.y;
        }
        ends = group_maximum(ends, (local double *)set->shown);
        gap = fmax(gap, ends.x + ends.y);
        double middle = isfinite(ends.x + ends.y) ? ends.x / 2 - ends.y / 2 : 0;
        UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++)
            if (groups_of[k] == group)
                slope[k] = (real)(exact[k] - middle);
    }
    SYNC();
    return gap;
}

static inline void move_pair(local struct set *set, int i, int j, int group)
{
    double low_i = set->low[i], high_i = set->high[i], low_j = set->low[j], high_j = set->high[j];
    struct pair_step step =
        step_pair(AT_SLOT(real, set->wishes, j), set->beta[i], high_i, set->beta[j], low_j);
    set->length = (real)step.length;
    set->beta[i] = step.rising;
    set->beta[j] = step.falling;
    AT_SLOT(uchar, set->freedom, i) = (uchar)freedom_of(step.rising, low_i, high_i, group);
    AT_SLOT(uchar, set->freedom, j) = (uchar)freedom_of(step.falling, low_j, high_j, group);
}

/* One step within a group. False if no pair there is further apart than the tolerance. `column` is
 * this lane's part of the tile's first row. */
static inline bool take_step(real slope[LANE_SLOTS], const real diagonal[LANE_SLOTS], int group,
                             real tolerance, global const real4 *column, int line,
                             local struct set *set)
{
    uchar freedom[LANE_SLOTS];
    vstore4(set->freedom[LANE], 0, freedom);
    uint key = 0;
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++)
        if (freedom[k] & CAN_RISE(group))
            key = max(key, key_of(slope[k], SLOT(k)));
    set->shown[LANE] = vload4(0, slope);
    atomic_max(&set->rising_key, key);
    if (LANE == 0)
        set->falling_key = set->open = 0;
    SYNC();

    uint rising_key = set->rising_key;
    int i = rising_key ? slot_of(rising_key) : 0;
    real row_i[LANE_SLOTS], row_j[LANE_SLOTS], wish[LANE_SLOTS];
    vstore4(column[i * line], 0, row_i);
    real top = rising_key ? AT_SLOT(real, set->shown, i) : -INFINITY;
    real k_ii = AT_SLOT(real, set->diagonal, i);
    key = 0;
    uint open = 0;
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++) {
        real rise = top - slope[k];
        wish[k] = real_divide(rise, pair_curvature(k_ii, diagonal[k], row_i[k]));
        if ((freedom[k] & CAN_FALL(group)) && rise > (FREE_J ? 0 : tolerance))
            key = max(key, key_of(rise * wish[k], SLOT(k)));
        open |= (freedom[k] & CAN_FALL(group)) && rise > tolerance;
    }
    set->wishes[LANE] = vload4(0, wish);
    atomic_max(&set->falling_key, key);
    if (FREE_J)
        atomic_or(&set->open, open);
    SYNC();

    uint falling_key = FREE_J && !set->open ? 0 : set->falling_key;
    int j = falling_key ? slot_of(falling_key) : 0;
    vstore4(column[j * line], 0, row_j);
    if (LANE == 0) {
        set->rising_key = 0;
        if (falling_key)
            move_pair(set, i, j, group);
    }
    SYNC();

    real length = falling_key ? set->length : 0;
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++)
        slope[k] = fma(length, row_j[k] - row_i[k], slope[k]);
    return falling_key != 0;
}

/* Moves into the lane's first two slots the variables that stay for the next round: free ones
 * before those at a bound, and then the newer. */
static inline void keep_half(int members[LANE_SLOTS], const int groups_of[LANE_SLOTS],
                             global uchar *marks, local const struct set *set)
{
    int merit[LANE_SLOTS], kept[2] = {NO_VARIABLE, NO_VARIABLE};
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++) {
        int group = groups_of[k];
        bool is_free =
            AT_SLOT(const uchar, set->freedom, SLOT(k)) == (CAN_RISE(group) | CAN_FALL(group));
        merit[k] =
            members[k] == NO_VARIABLE ? k - LANE_SLOTS : k + KEEP_FREE * is_free * LANE_SLOTS;
    }
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++) {
        int ahead = 0;
        UNROLLED_FOR (int other = 0; other < LANE_SLOTS; other++)
            ahead += merit[other] > merit[k];
        kept[1] = ahead == 0 ? members[k] : kept[1];
        kept[0] = ahead == 1 ? members[k] : kept[0];
        if (members[k] != NO_VARIABLE)
            marks[members[k]] = groups_of[k] | (ahead < 2 ? KEPT : 0);
    }
    members[0] = kept[0];
    members[1] = kept[1];
}

/* Leaves the variables that moved, with their changes, as the basis of the subproblem's update. */
GROUP_KERNEL void solve_sets(global struct rounds *all_rounds, global struct job *tile_jobs,
                             global struct job *updates, global const real *tiles,
                             global int4 *sets, global const int *rows, global double *beta,
                             global const double *low, global const double *high,
                             global uchar *marks, global const double *slopes,
                             global int *moved_rows, global double *changes)
{
    local struct set set;
    struct rounds rounds = all_rounds[JOB_INDEX];
    const struct job tile = tile_jobs[JOB_INDEX];
    barrier(CLK_GLOBAL_MEM_FENCE); /* the last lane rewrites both */
    if (rounds.done)
        return;

    int members[LANE_SLOTS], groups_of[LANE_SLOTS];
    double exact[LANE_SLOTS];
    real slope[LANE_SLOTS], diagonal[LANE_SLOTS];
    vstore4(sets[JOB_INDEX * GROUP_SIZE + LANE], 0, members);
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++) {
        bool used = members[k] != NO_VARIABLE;
        int slot = SLOT(k), at = rounds.first + members[k];
        int group = groups_of[k] = used ? marks[at] & ~KEPT : 0;
        set.beta[slot] = used ? beta[at] : 0;
        set.low[slot] = used ? low[at] : 0;
        set.high[slot] = used ? high[at] : 0;
        AT_SLOT(uchar, set.freedom, slot) =
            (uchar)freedom_of(set.beta[slot], set.low[slot], set.high[slot], group);
        exact[k] = used ? slopes[at] : 0;
        diagonal[k] = used ? tiles[tile.out_at + slot * (tile.stride + 1)] : 0;
    }
    set.diagonal[LANE] = vload4(0, diagonal);
    if (LANE == 0)
        set.rising_key = 0;
    double gap = centre_slopes(slope, exact, groups_of, rounds.groups, &set);

    /* A set that holds everything can go further before its offsets are taken afresh. The goal
     * stays under the tolerance by more than the keys lose, so that a gap above it always gives a
     * step. */
    double share = rounds.count <= SET_SIZE ? INNER_GAP_SHARE * INNER_GAP_SHARE : INNER;
    real goal = (real)fmax(share * gap, FLOOR * rounds.tolerance);
    bool wanted = gap > rounds.tolerance && rounds.round < rounds.round_limit;
    int limit = wanted ? (int)min((long)(rounds.count <= SET_SIZE ? 8192 : ROUND_STEPS),
                                  rounds.step_limit - rounds.steps)
                       : 0;
    int line = tile.stride / LANE_SLOTS, steps = 0;
    global const real4 *column = (global const real4 *)(tiles + tile.out_at) + min(LANE, line - 1);
    for (int group = 0, idle = 0; steps < limit && idle < rounds.groups;
         group ^= rounds.groups - 1) {
        bool stepped = take_step(slope, diagonal, group, goal, column, line, &set);
        idle = stepped ? 0 : idle + 1;
        steps += stepped;
    }

    int moved = 0;
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++) {
        exact[k] =
            members[k] == NO_VARIABLE ? 0 : set.beta[SLOT(k)] - beta[rounds.first + members[k]];
        moved += exact[k] != 0;
    }
    int total = running_total(moved, (local int *)set.shown);
    int next = JOB_INDEX * SET_SIZE + total - moved;
    UNROLLED_FOR (int k = 0; k < LANE_SLOTS; k++)
        if (exact[k] != 0) {
            beta[rounds.first + members[k]] = set.beta[SLOT(k)];
            moved_rows[next] = rows[rounds.first + members[k]];
            changes[next++] = exact[k];
        }
    keep_half(members, groups_of, marks + rounds.first, &set);
    sets[JOB_INDEX * GROUP_SIZE + LANE] = vload4(0, members);

    if (LANE == GROUP_SIZE - 1) {
        rounds.steps += steps;
        rounds.moves += total;
        rounds.round++;
        rounds.done = total == 0;
        all_rounds[JOB_INDEX] = rounds;
        updates[JOB_INDEX].basis = total;
        if (rounds.done)
            tile_jobs[JOB_INDEX].rows = 0;
    }
}

/* Makes rows. This is the hot loop: it allocates only from the scratch arena. */
#include "generate/step.h"

enum {
    CHUNK = 64,         /* rows that go through a step together */
    TURN_TRIES = 8,     /* a knot's tries that keep the candidate's turn */
    MODEST_ATTEMPT = 2, /* from this attempt on, rows lean to NULLs and defaults */
    TWIN_PERIOD = 8,
    SPECIAL_ODDS = 8,
};

#define HALF (UINT64_C(1) << 63)

typedef struct {
    SqlValue *row;
    uint64_t ordinal, candidate;
    uint64_t bits;
    uint64_t turn;         /* the candidate's number, or NOWHERE once that has led to failures */
    uint64_t modesty;      /* added to the chance of a NULL */
    uint64_t lead, member; /* its pair in the grouping; `lead` may be NOWHERE */
} RowState;

static void locate(const Grouping *grouping, RowState *states, size_t count)
{
    for (RowState *state = states; state < states + count; state++) {
        uint64_t beyond = state->candidate - grouping->spread.rows;
        if (G_LIKELY(state->candidate < grouping->spread.rows)) {
            uint64_t rank;
            state->lead = spread_locate(&grouping->spread, state->candidate, &rank);
            uint64_t bits = random_at(grouping->seed, state->lead);
            uint64_t stride = 1 + random_take(&bits, grouping->stride);
            uint64_t member = (grouping->stride ? random_below(bits, grouping->members) : 0) + rank * stride;
            state->member = member - (member >= grouping->members ? grouping->members : 0);
        } else if (beyond < grouping->overflow) {
            uint64_t pair = random_permute(grouping->seed, beyond, grouping->overflow);
            state->lead = pair % grouping->groups;
            state->member = pair / grouping->groups;
        } else {
            state->lead = NOWHERE;
        }
    }
}

/* Field by field: copying a whole struct stalls the processor's store forwarding. */
static inline void start_row(RowState *state, const Batch *batch, uint64_t ordinal, Pick pick, SqlValue *row)
{
    uint64_t twin = batch->twins && pick.candidate % TWIN_PERIOD == 1;
    bool modest = pick.attempt >= MODEST_ATTEMPT;
    state->row = row;
    state->ordinal = ordinal;
    state->candidate = pick.candidate;
    state->bits = random_at(batch->seed + ((uint64_t)pick.attempt << 32), pick.candidate - twin);
    state->turn = modest ? NOWHERE : pick.candidate;
    state->modesty = modest && pick.attempt % 2 == 0 ? HALF + HALF / 2 : 0;
}

/* NOWHERE when the candidates have outrun the values. */
static inline uint64_t position_of(const Place *place, const RowState *state, uint64_t seed, uint64_t bits)
{
    uint64_t candidate = state->candidate;
    switch (place->kind) {
    case PLACE_ANY: { /* the first are twice as likely as the average, so that some parents are busy */
        uint64_t squared = random_below(bits, bits);
        return random_below(bits / 2 + squared / 2, place->size);
    }
    case PLACE_SCATTERED:
        return random_below(bits, place->size);
    case PLACE_DISTINCT:
        if (candidate >= place->size)
            return NOWHERE;
        return candidate + place->offset - (candidate + place->offset >= place->size ? place->size : 0);
    case PLACE_SHUFFLED:
        return candidate < place->size ? random_permute(seed, candidate, place->size) : NOWHERE;
    case PLACE_NEWEST:
        return state->ordinal + place->offset < place->size ? place->size - 1 - state->ordinal - place->offset
                                                            : NOWHERE;
    case PLACE_LEAD:
        return state->lead;
    case PLACE_MEMBER:
        break;
    }
    if (state->lead == NOWHERE)
        return NOWHERE;
    uint64_t digit = place->offset <= 1 ? state->member : state->member / place->offset;
    return digit < place->size ? digit : digit % MAX(place->size, 1);
}

static inline bool is_null(const Nulls *nulls, const RowState *state)
{
    if (nulls->threshold == 0 || nulls->threshold == UINT64_MAX)
        return nulls->threshold != 0;
    if (state->turn == nulls->value_turn || state->turn == nulls->null_turn)
        return state->turn != nulls->value_turn;
    return random_at(nulls->seed, state->bits) < (nulls->threshold | state->modesty);
}

static bool draw_special(const Cell *cell, const RowState *state, uint64_t bits, SqlValue *out)
{
    bits = random_at(bits, 0);
    if (state->turn < cell->special_count)
        *out = cell->specials[state->turn];
    else if (cell->modest && state->modesty && random_take(&bits, 4) > 0)
        *out = *cell->modest;
    else if (cell->special_count > 0 && random_take(&bits, SPECIAL_ODDS) == 0)
        *out = cell->specials[random_below(bits, cell->special_count)];
    else
        return false;
    return true;
}

static inline bool draw_cell(const Cell *cell, const RowState *state, Arena *scratch)
{
    SqlValue *out = &state->row[cell->column];
    Draw draw = {random_at(cell->seed, state->bits), state->bits, scratch};
    if (G_UNLIKELY(cell->special_count > 0 || state->modesty) && draw_special(cell, state, draw.bits, out))
        return true;
    if (!cell->drawer || is_null(&cell->nulls, state)) {
        *out = sql_null();
        return true;
    }
    if (cell->place.kind == PLACE_ANY) {
        cell->drawer->draw(cell->drawer, &draw, out);
    } else {
        uint64_t position = position_of(&cell->place, state, cell->seed, random_at(draw.bits, 1));
        if (position == NOWHERE && cell->nulls.allowed)
            *out = sql_null();
        else
            cell->drawer->nth(cell->drawer,
                              position == NOWHERE ? random_below(draw.bits, cell->place.size) : position,
                              &draw, out);
    }
    return !cell->verify || out->kind == SQL_NULL || sql_domain_contains(cell->verify, out);
}

static bool refer_to_nothing(const Ref *ref, const RowState *state)
{
    for (size_t i = 0; i < ref->link->nullable.count; i++)
        state->row[ref->link->nullable.at[i]] = sql_null();
    return ref->link->nullable.count > 0;
}

static uint64_t choose_freely(const Ref *ref, const RowState *state, uint64_t visible, uint64_t bits)
{
    if (visible == 0)
        return NOWHERE;
    if (ref->distribution)
        return distribution_pick(ref->distribution, bits, visible);
    Place place = {ref->place.kind == PLACE_ANY ? PLACE_ANY : PLACE_SCATTERED, visible, 0};
    return position_of(&place, state, ref->seed, bits);
}

/* Leaves the tuple in `tuple`, and returns whether the link holds with it. */
static bool find_tuple(const Ref *ref, const RowState *state, SqlValue *tuple, Arena *scratch)
{
    const DbColumnList *columns = &ref->link->columns;
    uint64_t bits = random_at(ref->seed, state->bits);
    uint64_t visible = ref->self ? ref->earlier + state->ordinal : ref->place.size;
    uint64_t position = NOWHERE;
    bool unchecked = false; /* a NULL in a shared column excuses the rest */
    for (size_t i = 0; ref->bound && i < columns->count; i++) {
        tuple[i] = ref->bound[i] ? state->row[columns->at[i]] : sql_null();
        unchecked |= ref->bound[i] && tuple[i].kind == SQL_NULL;
    }
    if (ref->bound && !unchecked)
        source_index_pick(ref->index, tuple, visible, bits, &position);
    else if (ref->place.kind <= PLACE_SCATTERED || unchecked)
        position = choose_freely(ref, state, visible, bits);
    else
        position = position_of(&ref->place, state, ref->seed, bits);

    bool holds = position != NOWHERE;
    if (ref->self && ref->link->nullable.count == 0 && (!holds || state->modesty)) {
        for (size_t i = 0; ref->grows && i < columns->count; i++)
            tuple[i] = state->row[ref->link->origins[0].columns.at[i]];
        if (!ref->grows)
            source_get(ref->source, visible, scratch, tuple);
        return true;
    }
    if (!holds && visible > 0) { /* the columns that cannot be NULL still need values */
        position = random_below(bits, visible);
        holds = !ref->bound && ref->link->nullable.count == 0;
    }
    if (position != NOWHERE)
        source_get(ref->source, position, scratch, tuple);
    return holds;
}

static bool draw_ref(const Ref *ref, const RowState *state, Arena *scratch)
{
    const DbColumnList *columns = &ref->link->columns;
    SqlValue *tuple = memset(g_newa(SqlValue, columns->count), 0, columns->count * sizeof *tuple);
    bool holds = find_tuple(ref, state, tuple, scratch);
    bool complete = true;
    for (size_t i = 0; i < columns->count; i++) {
        int column = columns->at[i];
        if (ref->bound && ref->bound[i])
            continue;
        state->row[column] = tuple[i];
        complete &= tuple[i].kind != SQL_NULL || db_columns_contain(&ref->link->nullable, column);
        holds &= !ref->verify || sql_domain_contains(&ref->verify[column], &tuple[i]);
    }
    if (!holds || (!ref->in_cluster && is_null(&ref->nulls, state)))
        return refer_to_nothing(ref, state) && complete;
    return true;
}

static bool draw_cluster(const Cluster *cluster, RowState state, Arena *scratch)
{
    uint64_t bits = random_at(cluster->seed, state.bits);
    const Branch *branch = &cluster->branches[random_take(&bits, cluster->branch_count)];
    if (state.turn < cluster->rota) {
        branch = &cluster->branches[state.turn % cluster->branch_count];
        state.turn /= cluster->branch_count;
    } else {
        state.turn = NOWHERE;
    }
    for (size_t i = 0; i < branch->guard_count; i++) {
        const Guard *guard = &branch->guards[i];
        SqlValue *value = &state.row[guard->column];
        if (is_null(&guard->nulls, &state))
            *value = sql_null();
        if (value->kind == SQL_NULL ? !guard->domain->allows_null
                                    : guard->restricts && !sql_domain_contains(guard->domain, value))
            return false;
    }
    for (size_t i = 0; i < branch->cell_count; i++)
        if (!draw_cell(&branch->cells[i], &state, scratch))
            return false;
    return !branch->program || solve_settle(branch->program, state.row, bits, scratch);
}

static bool matches_fully(const Link *link, const SqlValue *row)
{
    size_t nulls = 0;
    for (size_t i = 0; i < link->columns.count; i++)
        nulls += row[link->columns.at[i]].kind == SQL_NULL;
    return nulls == 0 || nulls == link->columns.count;
}

static bool try_knot(const Step *step, const RowState *state, Arena *scratch)
{
    for (size_t i = 0; i < step->cell_count; i++)
        if (!draw_cell(&step->cells[i], state, scratch))
            return false;
    for (size_t i = 0; i < step->ref_count; i++)
        if (!draw_ref(step->refs[i], state, scratch))
            return false;
    for (size_t i = 0; i < step->cluster_count; i++)
        if (!draw_cluster(&step->clusters[i], *state, scratch))
            return false;
    for (size_t i = 0; i < step->ref_count; i++)
        if (step->refs[i]->link->match_full && !matches_fully(step->refs[i]->link, state->row))
            return false;
    return true;
}

static bool tie_knot(const Step *step, RowState state, Arena *scratch)
{
    for (unsigned tries = 1; !try_knot(step, &state, scratch); tries++) {
        if (tries == step->tries)
            return false;
        state.bits = random_at(state.bits, tries);
        if (tries == TURN_TRIES)
            state.turn = NOWHERE;
    }
    return true;
}

static void link_late(const Batch *batch, const Step *step, const RowState *state, Arena *scratch)
{
    SqlEvalContext context = {state->row, batch->fill->run->now, scratch};
    bool holds = draw_ref(step->refs[0], state, scratch);
    for (guint i = 0; holds && i < step->conditions->len; i++) {
        const SolveCondition *condition = &g_array_index(step->conditions, SolveCondition, i);
        holds = sql_eval_truth(condition->expr, &context) & (condition->outcomes | SQL_UNDECIDED);
    }
    if (!holds)
        refer_to_nothing(step->refs[0], state);
}

static bool run_step(const Batch *batch, const Step *step, const RowState *states, size_t count,
                     Arena *scratch)
{
    const RowState *end = states + count;
    const Cell *cell = step->cells;
    bool made = true;
    switch (step->kind) {
    case STEP_COUNTER:
        for (const RowState *state = states; state < end; state++)
            state->row[cell->column] = sql_int(cell->drawer->first + (int64_t)state->candidate);
        break;
    case STEP_VALUE:
        for (const RowState *state = states; state < end; state++) {
            Draw draw = {random_at(cell->seed, state->bits), state->bits, scratch};
            if (G_UNLIKELY(state->modesty))
                draw_cell(cell, state, scratch);
            else
                cell->drawer->draw(cell->drawer, &draw, &state->row[cell->column]);
        }
        break;
    case STEP_CELL:
        for (const RowState *state = states; state < end; state++)
            draw_cell(cell, state, scratch);
        break;
    case STEP_INTEGER_REF:
        for (const RowState *state = states; state < end; state++) {
            const Ref *ref = step->refs[0];
            uint64_t bits = random_at(ref->seed, state->bits);
            uint64_t position = position_of(&ref->place, state, ref->seed, bits);
            if (G_UNLIKELY(position == NOWHERE))
                position = random_below(bits, ref->place.size);
            state->row[step->columns.at[0]] = sql_int(ref->source->first + (int64_t)position);
        }
        break;
    case STEP_KNOT:
        for (const RowState *state = states; state < end; state++)
            made &= tie_knot(step, *state, scratch);
        break;
    case STEP_LATE:
        for (const RowState *state = states; state < end; state++)
            link_late(batch, step, state, scratch);
        break;
    case STEP_GIVEN:
        for (const RowState *state = states; state < end; state++)
            for (size_t i = 0; i < step->columns.count; i++)
                state->row[step->columns.at[i]] = step->values[i];
    }
    return made;
}

const char *batch_make(const Batch *batch, const Program *program, uint64_t first, size_t count,
                       SqlValue *cells, Arena *scratch)
{
    size_t width = batch->fill->table->column_count;
    RowState *states = g_newa(RowState, MIN(count, CHUNK));
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t size = MIN(count - done, CHUNK);
        for (size_t i = 0; i < size; i++) {
            uint64_t ordinal = first + done + i;
            Pick pick = batch->runs->len ? batch_pick(batch, ordinal) : (Pick){ordinal, 0};
            start_row(&states[i], batch, ordinal, pick, cells + (done + i) * width);
        }
        if (program->grouped)
            locate(batch->grouping, states, size);
        for (size_t i = 0; i < program->count; i++)
            if (!run_step(batch, program->steps[i], states, size, scratch))
                return program->steps[i]->names;
    }
    return NULL;
}

unsigned step_probe(const Batch *batch, const Step *step, unsigned count)
{
    g_auto(Arena) scratch = {0};
    SqlValue *row = arena_new(&scratch, SqlValue, batch->fill->table->column_count);
    unsigned successes = 0;
    for (unsigned i = 0; i < count; i++) {
        RowState state = {0};
        start_row(&state, batch, i, (Pick){i, 0}, row);
        state.turn = NOWHERE;
        successes += try_knot(step, &state, &scratch);
    }
    return successes;
}

#include "instrument/trace_sites.h"

#include <string.h>

const char *sites_library_callee(LLVMValueRef instruction)
{
    const char *name = unit_callee_name(instruction);
    LLVMValueRef callee =
        name ? LLVMGetNamedFunction(
                   LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction))), name)
             : NULL;
    return callee && (LLVMIsDeclaration(callee) || LLVMGetLinkage(callee) == LLVMAvailableExternallyLinkage)
               ? name
               : NULL;
}

static const char *tested_callee(LLVMValueRef value)
{
    while (LLVMIsACmpInst(value) || LLVMIsACastInst(value))
        value = LLVMGetOperand(value, 0);
    const char *name = sites_library_callee(value);
    return name && g_str_has_prefix(name, "dbassay_") ? NULL : name;
}

static unsigned first_line(LLVMBasicBlockRef block)
{
    FOR_INSTRUCTIONS(instruction, block)
        if (LLVMGetDebugLocLine(instruction))
            return LLVMGetDebugLocLine(instruction);
    return 0;
}

static void append_outcomes(GString *text, LLVMValueRef instruction, unsigned line)
{
    if (LLVMIsASelectInst(instruction)) {
        g_string_append_printf(text, "%u %u", line, line);
    } else if (LLVMIsABranchInst(instruction)) {
        g_string_append_printf(text, "%u %u", first_line(LLVMGetSuccessor(instruction, 1)),
                               first_line(LLVMGetSuccessor(instruction, 0)));
    } else if (LLVMIsASwitchInst(instruction)) {
        for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++)
            g_string_append_printf(text, "%u=%lld ", first_line(LLVMGetSuccessor(instruction, i)),
                                   LLVMConstIntGetSExtValue(LLVMGetOperand(instruction, 2 * i)));
        g_string_append_printf(text, "%u", first_line(LLVMGetSuccessor(instruction, 0)));
    }
}

unsigned sites_add(Unit *unit, Sites *sites, const char *function, LLVMValueRef instruction)
{
    LLVMValueRef condition = LLVMIsATerminatorInst(instruction) || LLVMIsASelectInst(instruction)
                                 ? LLVMGetOperand(instruction, 0)
                                 : NULL;
    bool is_placed = condition && LLVMIsACmpInst(condition) && LLVMGetDebugLocLine(condition);
    Place place = unit_place(unit, is_placed ? condition : instruction);
    const char *detail = condition ? tested_callee(condition) : sites_library_callee(instruction);
    if (detail && g_str_has_prefix(detail, "__isoc"))
        detail += strlen("__isoc99_");
    g_string_append_printf(sites->text, "%u\t%u\t%s\t%s\t", place.line, place.column, function,
                           detail ? detail : "");
    append_outcomes(sites->text, instruction, place.line);
    bool is_new = place.file && g_strcmp0(place.file, sites->file) != 0;
    g_string_append_printf(sites->text, "\t%s\n",
                           is_new ? g_strdelimit(arena_strdup(&unit->arena, place.file), "\t\n", '?') : "");
    sites->file = is_new ? place.file : sites->file;
    return sites->count++;
}

/* Depth first, without recursion. `next` gives a block's neighbours. */
static GPtrArray *post_order(Arena *arena, void *start, GHashTable *next)
{
    GPtrArray *order = arena_list(arena), *stack = arena_list(arena);
    g_autoptr(GHashTable) progress = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(stack, start);
    while (stack->len) {
        void *block = stack->pdata[stack->len - 1];
        const GPtrArray *neighbours = g_hash_table_lookup(next, block);
        guint at = GPOINTER_TO_UINT(g_hash_table_lookup(progress, block));
        g_hash_table_insert(progress, block, GUINT_TO_POINTER(at + 1));
        if (!neighbours || at == neighbours->len)
            g_ptr_array_add(order, g_ptr_array_remove_index(stack, stack->len - 1));
        else if (!g_hash_table_contains(progress, neighbours->pdata[at]))
            g_ptr_array_add(stack, neighbours->pdata[at]);
    }
    return order;
}

static void add_edge(Arena *arena, GHashTable *graph, void *from, void *to)
{
    if (!g_hash_table_contains(graph, from))
        g_hash_table_insert(graph, from, arena_list(arena));
    g_ptr_array_add(g_hash_table_lookup(graph, from), to);
}

/* Cooper, Harvey and Kennedy's algorithm, on the reversed graph. Blocks are numbered from 1 in `order`. */
static guint *post_dominators(Arena *arena, const GPtrArray *order, GHashTable *successors)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < order->len; i++)
        g_hash_table_insert(numbers, order->pdata[i], GUINT_TO_POINTER(i + 1));
    guint *dominators = arena_new(arena, guint, order->len + 1);
    dominators[order->len] = order->len;
    for (bool changed = true; changed;) {
        changed = false;
        for (guint block = order->len - 1; block > 0; block--) {
            guint common = 0;
            FOR_EACH(void, successor, (GPtrArray *)g_hash_table_lookup(successors, order->pdata[block - 1])) {
                guint other = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, successor));
                if (!dominators[other])
                    continue;
                for (common = common ? common : other; common != other;)
                    *(common < other ? &common : &other) = dominators[MIN(common, other)];
            }
            changed |= dominators[block] != common;
            dominators[block] = common;
        }
    }
    return dominators;
}

Shape shape_of_variant(Unit *unit, const Variant *variant)
{
    Arena *arena = &unit->arena;
    g_autoptr(GHashTable) successors = g_hash_table_new(NULL, NULL),
                          predecessors = g_hash_table_new(NULL, NULL);
    void *exit = unit;
    for (guint i = 0; i < variant->blocks->len; i++) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(variant->blocks->pdata[i]);
        unsigned count = LLVMGetNumSuccessors(last);
        for (unsigned s = 0; s < MAX(count, 1); s++) {
            void *to = count ? (void *)LLVMGetSuccessor(last, s) : exit;
            add_edge(arena, successors, variant->blocks->pdata[i], to);
            add_edge(arena, predecessors, to, variant->blocks->pdata[i]);
        }
    }
    Shape shape = {arena_list(arena),
                   arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref)};
    const GPtrArray *forward = post_order(arena, variant->blocks->pdata[0], successors);
    for (guint i = forward->len; i-- > 0;)
        if (forward->pdata[i] != exit)
            g_ptr_array_add(shape.order, forward->pdata[i]);
    const GPtrArray *backward = post_order(arena, exit, predecessors);
    const guint *dominators = post_dominators(arena, backward, successors);
    for (guint block = 1; block < backward->len; block++)
        if (dominators[block] != backward->len)
            g_hash_table_insert(shape.joins, backward->pdata[block - 1],
                                backward->pdata[dominators[block] - 1]);
    return shape;
}

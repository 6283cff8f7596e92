/* A translation unit under instrumentation, and what every pass needs of LLVM, from version 14 to 19. */
#pragma once

#include "base/arena.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <stdbool.h>

#define FOR_BLOCKS(block, function)                                                                          \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); (block);                                \
         (block) = LLVMGetNextBasicBlock(block))
#define FOR_INSTRUCTIONS(instruction, block)                                                                 \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); (instruction);                           \
         (instruction) = LLVMGetNextInstruction(instruction))

typedef struct {
    Arena arena;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef nothing, i8, i32, i64, pointer; /* `pointer` is i8* in LLVM 14: cast others to it */
    GPtrArray *functions;                       /* the definitions, but for those of system headers */
    GPtrArray *variants;                        /* Variant */
    LLVMBasicBlockRef start;                    /* of the constructor, once there is one */
    GHashTable *strings;
} Unit;

Unit *unit_new(LLVMModuleRef module);
void unit_free(Unit *unit);

typedef struct {
    const char *file; /* absolute; NULL if it is not known, and then the numbers are 0 */
    unsigned line, column;
} Place;

Place unit_place(Unit *unit, LLVMValueRef value); /* of an instruction or a function */

/* The name of the function that an instruction calls directly; else NULL. */
const char *unit_callee_name(LLVMValueRef instruction);

/* Whether they are one value, or the same plain loads, casts and addresses from the same values. */
bool unit_reads_same(LLVMValueRef a, LLVMValueRef b);

/* Whether it is one of the ways in which va_arg finds its value, which are no choices of the program. */
bool block_fetches_argument(LLVMBasicBlockRef block);

/* The name of the variable in a call of llvm.dbg.declare, and its storage; NULL for other instructions. */
const char *unit_declared_variable(Unit *unit, LLVMValueRef instruction, LLVMValueRef *storage);

static inline LLVMValueRef unit_number(const Unit *unit, unsigned long long value)
{
    return LLVMConstInt(unit->i32, value, false);
}

/* Constants of the type `pointer`. `unit_global` makes a private variable with that first value. */
LLVMValueRef unit_string(Unit *unit, const char *text);
LLVMValueRef unit_global(Unit *unit, LLVMValueRef value, const char *name);

/* At the builder's position, calls the runtime's function `name`, declared by the types of the arguments. */
LLVMValueRef unit_call(Unit *unit, LLVMTypeRef result, const char *name, LLVMValueRef *arguments,
                       unsigned count);

/* Moves the builder into a constructor that runs before the program's own. */
void unit_at_start(Unit *unit);

unsigned unit_attribute_kind(const char *name); /* 0 if this LLVM has none */
void unit_add_attribute(Unit *unit, LLVMValueRef function, const char *name);
void unit_remove_attribute(LLVMValueRef function, const char *name);
void unit_set_metadata(Unit *unit, LLVMValueRef instruction, const char *kind, LLVMValueRef node);

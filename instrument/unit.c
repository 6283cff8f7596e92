#include "instrument/unit.h"

#include <llvm/Config/llvm-config.h>
#include <string.h>

unsigned unit_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void unit_add_attribute(Unit *unit, LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(unit->context, unit_attribute_kind(name), 0));
}

void unit_remove_attribute(LLVMValueRef function, const char *name)
{
    if (unit_attribute_kind(name))
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, unit_attribute_kind(name));
}

void unit_set_metadata(Unit *unit, LLVMValueRef instruction, const char *kind, LLVMValueRef node)
{
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(unit->context, kind, (unsigned)strlen(kind)), node);
}

static bool is_users(const char *file)
{
    static const char *const system[] = {"/usr/include/", "/usr/lib/", "/usr/local/include/",
                                         "/usr/local/lib/"};
    for (size_t i = 0; file && i < G_N_ELEMENTS(system); i++)
        if (g_str_has_prefix(file, system[i]))
            return false;
    return file && !g_str_has_suffix(file, "/dbassay.h");
}

Unit *unit_new(LLVMModuleRef module)
{
#if LLVM_VERSION_MAJOR >= 19
    LLVMSetIsNewDbgInfoFormat(module, false);
#endif
    Unit *unit = g_new0(Unit, 1);
    unit->module = module;
    unit->context = LLVMGetModuleContext(module);
    unit->builder = LLVMCreateBuilderInContext(unit->context);
    unit->nothing = LLVMVoidTypeInContext(unit->context);
    unit->i8 = LLVMInt8TypeInContext(unit->context);
    unit->i32 = LLVMInt32TypeInContext(unit->context);
    unit->i64 = LLVMInt64TypeInContext(unit->context);
    unit->pointer = LLVMPointerType(unit->i8, 0);
    unit->functions = arena_list(&unit->arena);
    unit->variants = arena_list(&unit->arena);
    unit->strings = arena_name_map(&unit->arena);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage &&
            !LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                         unit_attribute_kind("naked")) &&
            is_users(unit_place(unit, function).file))
            g_ptr_array_add(unit->functions, function);
    return unit;
}

void unit_free(Unit *unit)
{
    LLVMDisposeBuilder(unit->builder);
    arena_clear(&unit->arena);
    g_free(unit);
}

Place unit_place(Unit *unit, LLVMValueRef value)
{
    unsigned file_length = 0, folder_length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &file_length);
    const char *folder = LLVMGetDebugLocDirectory(value, &folder_length);
    if (!file_length || !LLVMGetDebugLocLine(value))
        return (Place){0};
    const char *path =
        *file == '/' || !folder_length
            ? arena_strndup(&unit->arena, file, file_length)
            : arena_printf(&unit->arena, "%.*s/%.*s", (int)folder_length, folder, (int)file_length, file);
    return (Place){arena_own(&unit->arena, g_canonicalize_filename(path, NULL), g_free),
                   LLVMGetDebugLocLine(value), LLVMIsAInstruction(value) ? LLVMGetDebugLocColumn(value) : 0};
}

const char *unit_callee_name(LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return NULL;
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (LLVMIsAConstantExpr(callee) && LLVMGetConstOpcode(callee) == LLVMBitCast)
        callee = LLVMGetOperand(callee, 0);
    size_t length;
    return LLVMIsAFunction(callee) ? LLVMGetValueName2(callee, &length) : NULL;
}

static bool is_plain_read(LLVMValueRef value)
{
    return LLVMIsALoadInst(value)
               ? !LLVMGetVolatile(value) && LLVMGetOrdering(value) == LLVMAtomicOrderingNotAtomic
               : LLVMIsAGetElementPtrInst(value) || LLVMIsACastInst(value);
}

bool unit_reads_same(LLVMValueRef a, LLVMValueRef b)
{
    if (a == b || !is_plain_read(a) || !is_plain_read(b))
        return a == b;
    if (LLVMGetInstructionOpcode(a) != LLVMGetInstructionOpcode(b) || LLVMTypeOf(a) != LLVMTypeOf(b) ||
        LLVMGetNumOperands(a) != LLVMGetNumOperands(b) ||
        (LLVMIsAGetElementPtrInst(a) && LLVMGetGEPSourceElementType(a) != LLVMGetGEPSourceElementType(b)))
        return false;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(a); i++)
        if (!unit_reads_same(LLVMGetOperand(a, i), LLVMGetOperand(b, i)))
            return false;
    return true;
}

bool block_fetches_argument(LLVMBasicBlockRef block)
{
    const char *name = LLVMGetBasicBlockName(block);
    return g_str_has_prefix(name, "vaarg.") && !g_str_has_prefix(name, "vaarg.end");
}

const char *unit_declared_variable(Unit *unit, LLVMValueRef instruction, LLVMValueRef *storage)
{
    if (!LLVMIsADbgDeclareInst(instruction) || LLVMGetNumOperands(LLVMGetOperand(instruction, 0)) != 1)
        return NULL;
    LLVMValueRef name = LLVMGetOperand(LLVMGetOperand(instruction, 1), 1);
    unsigned length;
    const char *text = name ? LLVMGetMDString(name, &length) : NULL;
    *storage = LLVMGetOperand(LLVMGetOperand(instruction, 0), 0);
    return text ? arena_strndup(&unit->arena, text, length) : NULL;
}

LLVMValueRef unit_global(Unit *unit, LLVMValueRef value, const char *name)
{
    LLVMValueRef global = LLVMAddGlobal(unit->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return LLVMConstPointerCast(global, unit->pointer);
}

LLVMValueRef unit_string(Unit *unit, const char *text)
{
    LLVMValueRef string = g_hash_table_lookup(unit->strings, text);
    if (!string) {
        string =
            unit_global(unit, LLVMConstStringInContext(unit->context, text, (unsigned)strlen(text), false),
                        "dbassay.text");
        g_hash_table_insert(unit->strings, arena_strdup(&unit->arena, text), string);
    }
    return string;
}

LLVMValueRef unit_call(Unit *unit, LLVMTypeRef result, const char *name, LLVMValueRef *arguments,
                       unsigned count)
{
    LLVMValueRef function = LLVMGetNamedFunction(unit->module, name);
    if (!function) {
        LLVMTypeRef *types = arena_new(&unit->arena, LLVMTypeRef, count);
        for (unsigned i = 0; i < count; i++)
            types[i] = LLVMTypeOf(arguments[i]);
        function = LLVMAddFunction(unit->module, name, LLVMFunctionType(result, types, count, false));
        unit_add_attribute(unit, function, "nounwind");
    }
    return LLVMBuildCall2(unit->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

static void add_constructor(Unit *unit, LLVMValueRef function)
{
    static const char name[] = "llvm.global_ctors";
    GPtrArray *entries = arena_list(&unit->arena);
    LLVMValueRef fields[] = {unit_number(unit, 1), function, LLVMConstNull(unit->pointer)};
    g_ptr_array_add(entries, LLVMConstStructInContext(unit->context, fields, G_N_ELEMENTS(fields), false));
    LLVMValueRef old = LLVMGetNamedGlobal(unit->module, name);
    if (old) {
        for (int i = 0; i < LLVMGetNumOperands(LLVMGetInitializer(old)); i++)
            g_ptr_array_add(entries, LLVMGetOperand(LLVMGetInitializer(old), (unsigned)i));
        LLVMDeleteGlobal(old);
    }
    LLVMValueRef array =
        LLVMConstArray(LLVMTypeOf(entries->pdata[0]), (LLVMValueRef *)entries->pdata, entries->len);
    LLVMValueRef list = LLVMAddGlobal(unit->module, LLVMTypeOf(array), name);
    LLVMSetLinkage(list, LLVMAppendingLinkage);
    LLVMSetInitializer(list, array);
}

void unit_at_start(Unit *unit)
{
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    if (!unit->start) {
        LLVMValueRef function =
            LLVMAddFunction(unit->module, "dbassay.start", LLVMFunctionType(unit->nothing, NULL, 0, false));
        LLVMSetLinkage(function, LLVMInternalLinkage);
        add_constructor(unit, function);
        unit->start = LLVMAppendBasicBlockInContext(unit->context, function, "");
        LLVMPositionBuilderAtEnd(unit->builder, unit->start);
        LLVMBuildRetVoid(unit->builder);
    }
    LLVMPositionBuilderBefore(unit->builder, LLVMGetBasicBlockTerminator(unit->start));
}

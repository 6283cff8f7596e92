#include "instrument/pipeline.h"

#include "base/error.h"
#include "instrument/passes.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Transforms/PassBuilder.h>

/* Skips functions that are marked optnone, as those of an -O0 build are, but for their variants. */
static void promote_variables(Unit *unit)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(unit->module, "function(mem2reg)", NULL, options);
    if (failure)
        LLVMConsumeError(failure);
    LLVMDisposePassBuilderOptions(options);
}

static void run_passes(Unit *unit)
{
    /* Here functions are as clang wrote them: each variable is an alloca with an llvm.dbg.declare. A pass
     * that changes them in place comes after those that make variants. */
    GPtrArray *traced = trace_pass_copy(unit);
    const GPtrArray *hubs = dispatch_plan(unit, coverage_pass(unit));

    promote_variables(unit);
    trace_pass_instrument(unit, traced);
    dispatch_apply(unit, hubs);
    variants_connect(unit);
}

static LLVMModuleRef read_module(LLVMContextRef context, const char *path)
{
    LLVMMemoryBufferRef buffer;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message)) {
        LLVMDisposeMessage(message);
        return NULL;
    }
    LLVMModuleRef module = NULL;
    LLVMParseBitcodeInContext2(context, buffer, &module);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

static bool write_module(LLVMModuleRef module, const char *path, GError **error)
{
    char *message = NULL;
    size_t length;
    bool sound =
        !LLVMVerifyModule(module, LLVMReturnStatusAction, &message) ||
        error_set(error, ERROR_FAILURE, "%s: instrumenting it went wrong, which is a bug in dbassay: %.2000s",
                  LLVMGetSourceFileName(module, &length), message);
    LLVMDisposeMessage(message);
    return sound && (LLVMWriteBitcodeToFile(module, path) == 0 ||
                     error_set(error, ERROR_FAILURE, "cannot write %s", path));
}

bool pipeline_run(const char *path, bool keep_debug_info, GError **error)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = read_module(context, path);
    bool done = module || error_set(error, ERROR_FAILURE, "cannot read what " CLANG " wrote to %s", path);
    if (done) {
        Unit *unit = unit_new(module);
        run_passes(unit);
        unit_free(unit);
        if (!keep_debug_info)
            LLVMStripModuleDebugInfo(module);
        done = write_module(module, path, error);
    }
    LLVMContextDispose(context);
    return done;
}

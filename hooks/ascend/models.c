/* Follows Ascend's models from their files to their ids. */
#include <string.h>

#include "buffer/names.h"
#include "hooks/ascend/decoders.h"

/* aclmdlConfigAttr */
enum { OPTION_PATH = 2, OPTION_MEMORY = 3 };

/* An aclmdlConfigHandle, or a bundle's key: {the id of its file's name} */
static struct handle_map files;

/* Keys are odd, unlike the handles that share their maps. */
static uint64_t model_key(uint32_t id)
{
    return (uint64_t)id << 2 | 1;
}

static uint64_t bundle_key(uint32_t id)
{
    return (uint64_t)id << 2 | 3;
}

static const char *file_of(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path ? path : "model";
}

static void keep_file(uint64_t key, const char *path)
{
    uint64_t file = names_add(NAME_STRING, CATEGORY_OTHER, file_of(path));
    handle_map_create(&files, key, (struct handle_value){file, 0});
}

static const char *kept_file(uint64_t key)
{
    return names_string(handle_map_first(&files, key));
}

static uint64_t keep(const struct function *function, uint64_t key, const char *path,
                     uint64_t bundle)
{
    uint64_t name = gpu_model_name(file_of(path), (uint32_t)(key >> 2));
    gpu_model_keep(function, key, name, bundle);
    return name;
}

/* The graph engine also gives out ids, without AscendCL. */
uint64_t ascend_model(const struct function *function, uint32_t id)
{
    uint64_t name = handle_map_first(&vendor_of(function)->models.members, model_key(id));
    return LIKELY(name) ? name : keep(function, model_key(id), NULL, 0);
}

static uint32_t id_written(const struct invocation *invocation, unsigned number)
{
    const uint32_t *id = argument_pointer(invocation, number);
    return id ? *id : 0;
}

static const char *path_of(const struct invocation *invocation, const struct function *function)
{
    return function->at[1] ? argument_pointer(invocation, function->at[1]) : NULL;
}

DECODER(ascend_model_loaded)
{
    uint64_t key = model_key(id_written(invocation, function->at[0]));
    gpu_set_model(invocation->call, keep(function, key, path_of(invocation, function), 0),
                  FLAG_LOADS);
}

DECODER(ascend_configured_loaded)
{
    const char *file = kept_file(argument(invocation, 1));
    gpu_set_model(invocation->call, keep(function, model_key(id_written(invocation, 2)), file, 0),
                  FLAG_LOADS);
}

DECODER(ascend_option_set)
{
    uint32_t option = (uint32_t)argument(invocation, 2);
    if (option == OPTION_PATH)
        keep_file(argument(invocation, 1), (const char *)argument_written(invocation, 3));
    if (option == OPTION_MEMORY)
        ascend_options_destroy(invocation, function);
}

DECODER(ascend_options_destroy)
{
    handle_map_forget(&files, argument(invocation, 1));
}

DECODER(ascend_bundle_loaded)
{
    uint64_t key = bundle_key(id_written(invocation, function->at[0]));
    const char *path = path_of(invocation, function);
    keep_file(key, path);
    gpu_set_model(invocation->call, keep(function, key, path, 0), FLAG_LOADS);
}

DECODER(ascend_bundle_part_told)
{
    uint64_t bundle = bundle_key((uint32_t)argument(invocation, 1));
    uint64_t key = model_key(id_written(invocation, 3));
    gpu_set_model(invocation->call, keep(function, key, kept_file(bundle), bundle), 0);
}

DECODER(ascend_bundle_unload)
{
    gpu_model_ends(invocation->call, function, bundle_key((uint32_t)argument(invocation, 1)));
}

DECODER(ascend_model_unload)
{
    gpu_model_ends(invocation->call, function, model_key((uint32_t)argument(invocation, 1)));
}

DECODER(ascend_model_execute)
{
    gpu_set_model(invocation->call, ascend_model(function, (uint32_t)argument(invocation, 1)),
                  FLAG_EXECUTES);
}

DECODER(ascend_model_use)
{
    uint32_t id = (uint32_t)argument(invocation, function->at[0]);
    gpu_set_model(invocation->call, ascend_model(function, id), 0);
}
